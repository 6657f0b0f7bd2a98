/* What the clean runs agree on in one output, and where a trial departs from that. */
#ifndef INSTR_TOOLS_SWEEP_AGREEMENT_H
#define INSTR_TOOLS_SWEEP_AGREEMENT_H

#include "shared/base/span.h"

/* An output of one run. */
struct sample {
  struct span start; /* its first bytes, which are usually all */
  int64_t size;
  uint64_t hash;  /* of all its bytes */
  bool is_opaque; /* the hash lacks some */
};

static inline bool is_whole(struct sample sample) {
  return (int64_t)span_length(sample.start) == sample.size;
}

/* An output is divided into units: words and what parts them, or blocks if it is not text. */
struct agreement {
  struct sample model;
  bool varies;
  bool is_unordered; /* its lines come in any order, so they are sorted before they are compared */
  /* These are set once two samples have differed. */
  bool is_text;
  struct units {
    const char *bytes;
    uint32_t *ends;
    size_t count;
  } units;
  bool *unit_varies;
  /* If the number of units varies, only so many at its start and at its end are compared. */
  bool has_gap;
  size_t head, tail;
};

/* It keeps a copy of the bytes, until exit. */
struct agreement agreement_with(struct sample first);
/* Takes in another clean run's. Returns whether that was unlike those before. */
bool agreement_learn(struct agreement *agreement, struct sample other);

struct difference {
  char *text; /* NULL if there is none; the caller frees it */
  /* In a text, the words that say what has changed: those on each side of a number, or else those
     earlier in the line. */
  struct span label;
};

/* If `may_race`, the same lines in another order are no difference. */
struct difference first_difference(struct agreement *agreement, struct sample sample,
                                   bool may_race);

bool is_text(struct span bytes);
/* Takes the next line, without its end. */
bool next_line(struct span *rest, struct span *line);

#endif
