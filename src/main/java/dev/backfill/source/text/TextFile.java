package dev.backfill.source.text;

import com.esotericsoftware.kryo.DefaultSerializer;
import com.esotericsoftware.kryo.serializers.JavaSerializer;
import dev.backfill.api.BackfillException;
import java.io.Serializable;
import java.nio.charset.CharacterCodingException;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.fs.Path;

/**
 * One file of a CSV or JSON source. It is sent to tasks, and a cluster may use Kryo, which needs
 * Java's serializer for a record.
 *
 * @param size in bytes, when it was listed
 * @param folders the {@code key=value} folders on its way, with keys in lower case
 */
@DefaultSerializer(JavaSerializer.class)
public record TextFile(Path path, long size, Map<String, String> folders) implements Serializable {

  /** A file's text as a message shows it: short, and on one line. */
  static String shown(Object text) {
    return '"' + StringUtils.abbreviate(text.toString(), 120).replaceAll("\\p{Cc}", " ") + '"';
  }

  BackfillException fault(String cause, String fix) {
    return BackfillException.refused("Cannot read " + name() + ".", cause, fix);
  }

  BackfillException fault(long line, String cause, String fix) {
    return BackfillException.refused(
        "Cannot read line " + line + " of " + name() + ".", cause, fix);
  }

  /** For a failure below the parser: in storage, decompression or decoding. */
  BackfillException unreadable(Exception error, TextSettings settings) {
    if (ExceptionUtils.indexOfType(error, CharacterCodingException.class) >= 0) {
      return fault(
          "it is not " + settings.charset() + " text.",
          "save it as %s in UTF-8, or set %s, for example to windows-1252 or UTF-16."
              .formatted(settings.json() ? "JSON" : "CSV", settings.key("options.encoding")));
    }
    return BackfillException.refused(
        "Cannot read " + name() + ".",
        ExceptionUtils.getRootCauseMessage(error),
        "check that the file is complete and that you may read it.",
        error);
  }

  private String name() {
    return path.toString().replaceFirst("^file:", "");
  }
}
