package dev.backfill.api;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Arithmetic over column sums, as a tree. A leaf has a text, and a branch an operator. */
record Formula(Kind kind, String text, List<Formula> operands) {
  private static final int LONGEST = 2_000;
  private static final Pattern TOKEN =
      Pattern.compile("`(?:[^`]|``)+`|\\d*\\.?\\d+(?!\\w)|[\\p{L}\\p{N}_]+|\\S");

  /** A report asks for the same few formulas in every partition. */
  private static final Map<String, Formula> PARSED = new ConcurrentHashMap<>();

  enum Kind {
    NUMBER,
    /** A bare name, which the pipeline file may use for an earlier measure. */
    NAME,
    SUM,
    ROWS,
    OPERATOR
  }

  /** Throws {@link IllegalArgumentException}, whose message says what is wrong. */
  static Formula parse(String text) {
    return PARSED.computeIfAbsent(text, Formula::read);
  }

  private static Formula read(String text) {
    if (text.length() > LONGEST) {
      throw new IllegalArgumentException("it is longer than 2,000 characters");
    }
    Deque<String> tokens =
        TOKEN
            .matcher(text)
            .results()
            .map(MatchResult::group)
            .collect(Collectors.toCollection(ArrayDeque::new));
    Formula formula = terms(tokens);
    expect(tokens, "");
    return formula;
  }

  private static Formula terms(Deque<String> tokens) {
    return chain(tokens, Set.of("+", "-"), rest -> chain(rest, Set.of("*", "/"), Formula::operand));
  }

  private static Formula chain(
      Deque<String> tokens, Set<String> operators, Function<Deque<String>, Formula> operand) {
    Formula left = operand.apply(tokens);
    while (!tokens.isEmpty() && operators.contains(tokens.peek())) {
      String operator = tokens.pop();
      left = new Formula(Kind.OPERATOR, operator, List.of(left, operand.apply(tokens)));
    }
    return left;
  }

  private static Formula operand(Deque<String> tokens) {
    String token = requireNonNullElse(tokens.poll(), "");
    if (token.equals("-")) {
      return new Formula(Kind.OPERATOR, "-", List.of(leaf(Kind.NUMBER, "0"), operand(tokens)));
    }
    if (token.matches("\\d*\\.?\\d+")) {
      return leaf(Kind.NUMBER, token);
    }
    if (!token.equals("(") && !"(".equals(tokens.peek())) {
      return leaf(Kind.NAME, name(token));
    }
    Formula inner;
    if (token.equals("(")) {
      inner = terms(tokens);
    } else if (token.equalsIgnoreCase("sum")) {
      tokens.pop();
      inner = leaf(Kind.SUM, name(requireNonNullElse(tokens.poll(), "")));
    } else if (token.equalsIgnoreCase("count")) {
      tokens.pop();
      expect(tokens, "*");
      inner = leaf(Kind.ROWS, "");
    } else {
      throw new IllegalArgumentException(token + "() cannot be worked out from sums");
    }
    expect(tokens, ")");
    return inner;
  }

  private static Formula leaf(Kind kind, String text) {
    return new Formula(kind, text, List.of());
  }

  private static String name(String token) {
    if (!token.matches("(?s)`.+`|[\\p{L}\\p{N}_]+")) {
      throw unexpected(token);
    }
    return token.startsWith("`")
        ? token.substring(1, token.length() - 1).replace("``", "`")
        : token;
  }

  private static void expect(Deque<String> tokens, String wanted) {
    String found = requireNonNullElse(tokens.poll(), "");
    if (!found.equals(wanted)) {
      throw unexpected(found);
    }
  }

  private static IllegalArgumentException unexpected(String token) {
    return new IllegalArgumentException(
        token.isEmpty() ? "it ends too soon" : token + " is out of place");
  }

  Stream<Formula> nodes() {
    return Stream.concat(Stream.of(this), operands.stream().flatMap(Formula::nodes));
  }

  /** Works it out from the leaves up. Any absent value makes the whole absent. */
  <T> Optional<T> fold(Function<Formula, Optional<T>> ofLeaf, Operation<T> operation) {
    return kind != Kind.OPERATOR
        ? ofLeaf.apply(this)
        : operands
            .get(0)
            .fold(ofLeaf, operation)
            .flatMap(
                left ->
                    operands
                        .get(1)
                        .fold(ofLeaf, operation)
                        .flatMap(right -> operation.apply(text, left, right)));
  }

  interface Operation<T> {
    Optional<T> apply(String operator, T left, T right);
  }
}
