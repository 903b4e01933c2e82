package dev.backfill.state.progress;

import dev.backfill.ledger.BackfillRecord;
import dev.backfill.state.StateJson;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.avro.Schema;
import org.apache.avro.SchemaNormalization;
import org.apache.avro.io.Decoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;

/**
 * Binds a Java type to Avro, whose own reflection cannot create Java records. The schema follows
 * the record components, so a new component needs no change here.
 */
record AvroCodec(Schema schema, ValueWriter writer, ValueReader reader) {
  interface ValueWriter {
    void write(Object value, Encoder out) throws IOException, ReflectiveOperationException;
  }

  interface ValueReader {
    Object read(Decoder in) throws IOException, ReflectiveOperationException;
  }

  /** The schema's fingerprint, and then the value. */
  static byte[] encode(Record value) {
    AvroCodec codec = ofRecord(value.getClass());
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Encoder out = EncoderFactory.get().binaryEncoder(bytes, null);
    try {
      out.writeLong(SchemaNormalization.parsingFingerprint64(codec.schema));
      codec.writer.write(value, out);
      out.flush();
    } catch (IOException | ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
    return bytes.toByteArray();
  }

  /** Empty if the bytes are damaged, or were written with another schema. */
  static <T extends Record> Optional<T> decode(byte[] bytes, Class<T> type) {
    AvroCodec codec = ofRecord(type);
    Decoder in = DecoderFactory.get().binaryDecoder(bytes, null);
    try {
      return in.readLong() == SchemaNormalization.parsingFingerprint64(codec.schema)
          ? Optional.of(type.cast(codec.reader.read(in)))
          : Optional.empty();
    } catch (IOException | ReflectiveOperationException | RuntimeException e) {
      return Optional.empty();
    }
  }

  private static AvroCodec of(Type type) {
    if (type instanceof ParameterizedType generic) {
      Type[] arguments = generic.getActualTypeArguments();
      return generic.getRawType().equals(Map.class)
          ? ofMap(of(arguments[1]))
          : ofList(of(arguments[0]));
    }
    Class<?> plain = (Class<?>) type;
    if (plain == long.class || plain == Long.class) {
      return new AvroCodec(
          Schema.create(Schema.Type.LONG),
          (value, out) -> out.writeLong((Long) value),
          Decoder::readLong);
    } else if (plain == int.class) {
      return new AvroCodec(
          Schema.create(Schema.Type.INT),
          (value, out) -> out.writeInt((Integer) value),
          Decoder::readInt);
    } else if (plain == boolean.class || plain == Boolean.class) {
      return new AvroCodec(
          Schema.create(Schema.Type.BOOLEAN),
          (value, out) -> out.writeBoolean((Boolean) value),
          Decoder::readBoolean);
    } else if (plain == String.class) {
      return asText(Object::toString, text -> text);
    } else if (plain == BigDecimal.class) {
      return asText(Object::toString, BigDecimal::new);
    } else if (plain == Duration.class) {
      return asText(Object::toString, Duration::parse);
    } else if (plain == BackfillRecord.class) {
      // There are few of these, and their JSON is fixed by the state format.
      return asText(StateJson::write, json -> StateJson.read(json, BackfillRecord.class));
    } else if (plain == Instant.class) {
      return ofInstant();
    }
    return plain.isEnum() ? ofEnum(plain) : ofRecord(plain);
  }

  private static AvroCodec asText(Function<Object, String> print, Function<String, Object> parse) {
    return new AvroCodec(
        Schema.create(Schema.Type.STRING),
        (value, out) -> out.writeString(print.apply(value)),
        in -> parse.apply(in.readString()));
  }

  /** Avro's own timestamps lack either the range or the nanoseconds. */
  private static AvroCodec ofInstant() {
    Schema number = Schema.create(Schema.Type.LONG);
    return new AvroCodec(
        Schema.createRecord(
            "Instant",
            null,
            null,
            false,
            List.of(new Schema.Field("seconds", number), new Schema.Field("nanos", number))),
        (value, out) -> {
          Instant instant = (Instant) value;
          out.writeLong(instant.getEpochSecond());
          out.writeLong(instant.getNano());
        },
        in -> Instant.ofEpochSecond(in.readLong(), in.readLong()));
  }

  private static AvroCodec ofEnum(Class<?> type) {
    List<?> constants = List.of(type.getEnumConstants());
    return new AvroCodec(
        Schema.createEnum(
            type.getCanonicalName(),
            null,
            null,
            constants.stream().map(constant -> ((Enum<?>) constant).name()).toList()),
        (value, out) -> out.writeEnum(constants.indexOf(value)),
        in -> constants.get(in.readEnum()));
  }

  private static AvroCodec ofList(AvroCodec item) {
    return new AvroCodec(
        Schema.createArray(item.schema),
        (value, out) -> {
          out.writeArrayStart();
          out.setItemCount(((List<?>) value).size());
          for (Object each : (List<?>) value) {
            out.startItem();
            item.writer.write(each, out);
          }
          out.writeArrayEnd();
        },
        in -> {
          List<Object> items = new ArrayList<>(2);
          for (long left = in.readArrayStart();
              left > 0;
              left = left > 1 ? left - 1 : in.arrayNext()) {
            items.add(item.reader.read(in));
          }
          return items;
        });
  }

  private static AvroCodec ofMap(AvroCodec item) {
    return new AvroCodec(
        Schema.createMap(item.schema),
        (value, out) -> {
          out.writeMapStart();
          out.setItemCount(((Map<?, ?>) value).size());
          for (Map.Entry<?, ?> each : ((Map<?, ?>) value).entrySet()) {
            out.startItem();
            out.writeString((String) each.getKey());
            item.writer.write(each.getValue(), out);
          }
          out.writeMapEnd();
        },
        in -> {
          Map<String, Object> items = new LinkedHashMap<>(2);
          for (long left = in.readMapStart(); left > 0; left = left > 1 ? left - 1 : in.mapNext()) {
            items.put(in.readString(), item.reader.read(in));
          }
          return items;
        });
  }

  /** Any component may be null. */
  private static AvroCodec ofRecord(Class<?> type) {
    RecordComponent[] components = type.getRecordComponents();
    AvroCodec[] parts = new AvroCodec[components.length];
    List<Schema.Field> fields = new ArrayList<>();
    for (int i = 0; i < parts.length; i++) {
      parts[i] = of(components[i].getGenericType());
      fields.add(
          new Schema.Field(
              components[i].getName(),
              Schema.createUnion(Schema.create(Schema.Type.NULL), parts[i].schema)));
    }
    Constructor<?> constructor = canonicalConstructor(type);
    return new AvroCodec(
        Schema.createRecord(type.getCanonicalName(), null, null, false, fields),
        (value, out) -> {
          for (int i = 0; i < parts.length; i++) {
            Object part = components[i].getAccessor().invoke(value);
            out.writeIndex(part == null ? 0 : 1);
            if (part != null) {
              parts[i].writer.write(part, out);
            }
          }
        },
        in -> {
          Object[] values = new Object[parts.length];
          for (int i = 0; i < parts.length; i++) {
            values[i] = in.readIndex() == 0 ? null : parts[i].reader.read(in);
          }
          return constructor.newInstance(values);
        });
  }

  private static Constructor<?> canonicalConstructor(Class<?> type) {
    try {
      return type.getDeclaredConstructor(
          Arrays.stream(type.getRecordComponents())
              .map(RecordComponent::getType)
              .toArray(Class<?>[]::new));
    } catch (NoSuchMethodException e) {
      throw new IllegalStateException(e);
    }
  }
}
