package dev.backfill.source.text;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import org.apache.commons.lang3.SerializationUtils;

/**
 * Packs a task's input and result as bytes, because a cluster may use Kryo, which cannot send
 * records.
 */
final class JavaSerialization {
  private JavaSerialization() {}

  static byte[] pack(Serializable content) {
    return SerializationUtils.serialize(content);
  }

  /** SerializationUtils would look for the class among Spark's own, where this jar is not. */
  static <T> T unpack(byte[] parcel, Class<T> type) {
    try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(parcel))) {
      return type.cast(in.readObject());
    } catch (IOException | ClassNotFoundException e) {
      throw new IllegalStateException("Cannot unpack a " + type.getSimpleName(), e);
    }
  }
}
