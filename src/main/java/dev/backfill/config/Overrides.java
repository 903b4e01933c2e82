package dev.backfill.config;

import static java.util.Objects.requireNonNull;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigOrigin;
import com.typesafe.config.ConfigOriginFactory;
import com.typesafe.config.ConfigParseOptions;
import com.typesafe.config.ConfigResolveOptions;
import com.typesafe.config.ConfigUtil;
import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueFactory;
import com.typesafe.config.ConfigValueType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Values from outside the pipeline file: {@code --set} and the environment. They need no HOCON
 * quoting.
 */
final class Overrides {
  static final String ORIGIN = "--set";

  /** A number that reads back as it was typed; 007 is text. */
  static final String NUMBER = "-?(0|[1-9]\\d{0,17})(\\.\\d+)?";

  private static final ConfigOrigin FLAG = ConfigOriginFactory.newSimple(ORIGIN);

  private Overrides() {}

  /**
   * The variables for substitutions. An empty one counts as unset: as a folder, it would put every
   * table at the root.
   */
  static Config ofEnvironment(Map<String, String> environment) {
    Map<String, ConfigValue> values = new HashMap<>();
    environment.forEach(
        (name, text) -> {
          if (!text.isBlank()) {
            values.put(name, typed(text, "the environment variable " + name));
          }
        });
    return ConfigValueFactory.fromMap(values).toConfig();
  }

  /** The file with each {@code key=value} laid over it, the last on top. */
  static Config apply(List<String> overrides, Config file, Config environment, Problems problems) {
    Config result = file;
    for (String override : overrides) {
      String[] sides = override.split("=", 2);
      String key = sides[0].strip().replaceFirst("(?i)^backfill\\.", "");
      if (sides.length < 2 || key.isEmpty()) {
        problems.add(FLAG, "it takes key=value, as in --set tables.revenue.grain=day.");
      } else if (sides[1].isBlank()) {
        problems.add(FLAG, key + " has no value; give one, or null to remove the key.");
      } else {
        ConfigObject known =
            result
                .withFallback(environment)
                .resolve(ConfigResolveOptions.noSystem().setAllowUnresolved(true))
                .root();
        try {
          result = layer(key, sides[1].strip(), known).withFallback(result);
        } catch (ConfigException e) {
          problems.add(
              FLAG, key + " cannot be read; write the key with dots, and a list as [a, b].");
        }
      }
    }
    return result;
  }

  private static Config layer(String key, String text, ConfigObject known) {
    List<String> path = new ArrayList<>();
    ConfigValue current = known;
    for (String typed : ConfigUtil.splitPath("backfill." + key)) {
      Map<String, ConfigValue> block = current instanceof ConfigObject object ? object : Map.of();
      String name =
          block.keySet().stream().filter(typed::equalsIgnoreCase).findFirst().orElse(typed);
      path.add(name);
      current = block.get(name);
    }
    ConfigValue value;
    if (text.matches("(?s)null|[\\[{\"].*")) {
      value = parse(text, ORIGIN);
    } else if (current != null && current.valueType() == ConfigValueType.STRING) {
      value = ConfigValueFactory.fromAnyRef(text, ORIGIN).withOrigin(FLAG);
    } else {
      value = typed(text, ORIGIN);
    }
    for (int i = path.size() - 1; i >= 0; i--) {
      value = value.atKey(path.get(i)).root().withOrigin(FLAG);
    }
    return ((ConfigObject) value).toConfig();
  }

  private static ConfigValue typed(String text, String origin) {
    return text.matches("true|false|" + NUMBER)
        ? parse(text, origin)
        : ConfigValueFactory.fromAnyRef(text, origin);
  }

  private static ConfigValue parse(String hocon, String origin) {
    ConfigObject parsed =
        ConfigFactory.parseString(
                "value = " + hocon, ConfigParseOptions.defaults().setOriginDescription(origin))
            .root();
    return requireNonNull(parsed.get("value")).withOrigin(ConfigOriginFactory.newSimple(origin));
  }
}
