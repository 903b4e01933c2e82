package dev.backfill.source.text;

import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Where the first record starts in one stretch of a file. A line end inside quotes starts none, and
 * a stretch cannot know whether it begins inside quotes, so it is surveyed for every state in which
 * it might begin. Joining the surveys in order then picks the true one.
 *
 * @param outcomes by the state at the start
 * @param lines how many line ends the stretch holds
 */
record RecordBoundary(Piece stretch, List<Outcome> outcomes, long lines) implements Serializable {
  private static final State[] STATES = State.values();

  /** The bytes that shape a record; -1 for one that is not in use. */
  record Marks(int delimiter, int quote, int escape) implements Serializable {
    static final Marks LINES = new Marks(-1, -1, -1);
  }

  /**
   * @param cut the offset in the file of the first record to start, or -1
   */
  record Outcome(State last, long cut, long linesBeforeCut) implements Serializable {}

  /** Where the parser is. */
  enum State {
    CELL_START,
    UNQUOTED,
    QUOTED,
    ESCAPED,
    AFTER_QUOTE;

    State after(int next, Marks marks) {
      boolean endsCell = next == marks.delimiter() || next == '\n' || next == '\r';
      return switch (this) {
        case CELL_START ->
            next == marks.quote() ? QUOTED : endsCell || next <= ' ' ? CELL_START : UNQUOTED;
        case UNQUOTED -> endsCell ? CELL_START : UNQUOTED;
        case QUOTED ->
            next == marks.quote() ? AFTER_QUOTE : next == marks.escape() ? ESCAPED : QUOTED;
        case ESCAPED -> QUOTED;
        case AFTER_QUOTE -> next == marks.quote() ? QUOTED : endsCell ? CELL_START : UNQUOTED;
      };
    }
  }

  static RecordBoundary of(Piece stretch, Marks marks, InputStream bytes) throws IOException {
    State[] states = STATES.clone();
    long[] cuts = new long[states.length];
    long[] linesBeforeCuts = new long[states.length];
    Arrays.fill(cuts, -1);
    long offset = stretch.start();
    long lines = 0;
    boolean inWord = false;
    byte[] buffer = new byte[64 * 1024];
    for (int length = bytes.read(buffer);
        length >= 0;
        offset += length, length = bytes.read(buffer)) {
      for (int i = 0; i < length; i++) {
        int next = Byte.toUnsignedInt(buffer[i]);
        boolean ordinary =
            next > ' '
                && next != marks.delimiter()
                && next != marks.quote()
                && next != marks.escape();
        // Only the first of a run of ordinary bytes can change a state.
        if (!ordinary || !inWord) {
          lines += next == '\n' ? 1 : 0;
          for (int guess = 0; guess < states.length; guess++) {
            states[guess] = states[guess].after(next, marks);
            if (next == '\n' && cuts[guess] < 0 && states[guess] == State.CELL_START) {
              cuts[guess] = offset + i + 1;
              linesBeforeCuts[guess] = lines;
            }
          }
        }
        inWord = ordinary;
      }
    }
    return new RecordBoundary(
        stretch,
        IntStream.range(0, states.length)
            .mapToObj(guess -> new Outcome(states[guess], cuts[guess], linesBeforeCuts[guess]))
            .toList(),
        lines);
  }

  /**
   * Cuts a file into pieces, given the surveys of all its stretches in order. The first piece keeps
   * the header.
   */
  static List<Piece> join(List<RecordBoundary> surveys, int headerLines) {
    Piece open = surveys.get(0).stretch().wholeFile();
    List<Piece> pieces = new ArrayList<>();
    State state = State.CELL_START;
    long lines = 0;
    for (RecordBoundary survey : surveys) {
      Outcome outcome = survey.outcomes().get(Arrays.asList(STATES).indexOf(state));
      long linesBefore = lines + outcome.linesBeforeCut();
      if (survey.stretch().start() > 0
          && outcome.cut() > 0
          && outcome.cut() < open.size()
          && linesBefore >= headerLines) {
        pieces.add(open.part(open.start(), outcome.cut(), open.linesBefore()));
        open = open.part(outcome.cut(), open.size(), linesBefore);
      }
      state = outcome.last();
      lines += survey.lines();
    }
    pieces.add(open);
    return pieces;
  }
}
