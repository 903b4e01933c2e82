package dev.backfill;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Scanner;
import java.util.stream.Stream;

/**
 * Reads calls as javap prints them, "a/B.name:(I)V", and prints those that the class path lacks.
 * The jar is compiled against Spark 4.1, where a method may have another signature than in 3.5.
 */
final class MissingLinks {
  private MissingLinks() {}

  public static void main(String[] args) {
    new Scanner(System.in, UTF_8)
        .tokens()
        .filter(call -> !exists(call))
        .forEach(System.out::println);
  }

  private static boolean exists(String call) {
    String[] parts = call.replace("\"", "").split("[.:]", -1);
    ClassLoader loader = ClassLoader.getSystemClassLoader();
    try {
      Class<?> owner = Class.forName(parts[0].replace('/', '.'), false, loader);
      MethodType type = MethodType.fromMethodDescriptorString(parts[2], loader);
      if (parts[1].equals("<init>")) {
        return Arrays.stream(owner.getDeclaredConstructors())
            .anyMatch(
                constructor ->
                    Arrays.equals(constructor.getParameterTypes(), type.parameterArray()));
      }
      return Stream.of(owner.getMethods(), owner.getDeclaredMethods(), Object.class.getMethods())
          .flatMap(Arrays::stream)
          .anyMatch(method -> method.getName().equals(parts[1]) && typeOf(method).equals(type));
    } catch (ReflectiveOperationException | TypeNotPresentException e) {
      return false;
    }
  }

  private static MethodType typeOf(Method method) {
    return MethodType.methodType(method.getReturnType(), List.of(method.getParameterTypes()));
  }
}
