/* A row kind is one table of the report, described as a list of fields. Merging, sorting,
   text, JSON, CSV, diff and the HTML page all work from this. loops.c is a whole example. */
#ifndef INSTR_ROWS_ROW_KIND_H
#define INSTR_ROWS_ROW_KIND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A histogram's bucket 0 is for zero, and bucket N for 2^(N-1) up to 2^N - 1. */
enum { HISTOGRAM_BUCKETS = 65 };

enum member_type {
  TYPE_NONE, /* the row has no such member */
  TYPE_TEXT,
  TYPE_COUNT,
  TYPE_SIGNED,
  TYPE_NUMBER, /* a long double, which holds any 64-bit integer exactly */
  TYPE_FLAG,
  TYPE_CHOICE, /* an enum */
  TYPE_HISTOGRAM,
  TYPE_LINK /* to another row; only the call tree has these */
};

/* Where a row keeps something. */
struct member {
  uint16_t offset;
  uint8_t type;
  bool descending; /* in a sort order */
};

/* These name a member of the struct that the macro ROW stands for. */
/* clang-format off */
#define TYPE_OF(name)                                                                              \
  _Generic(((ROW *)0)->name, const char *: TYPE_TEXT, uint64_t: TYPE_COUNT, int64_t: TYPE_SIGNED,  \
           long double: TYPE_NUMBER, bool: TYPE_FLAG, unsigned: TYPE_CHOICE,                       \
           uint64_t *: TYPE_HISTOGRAM)
#define MEMBER(name) {offsetof(ROW, name), TYPE_OF(name), false}
#define DESCENDING(name) {offsetof(ROW, name), TYPE_OF(name), true}
/* clang-format on */
#define FIELD(name, how) .key = #name, .member = MEMBER(name), .merge = MERGE_##how

/* The member of a row, as an lvalue. */
#define VALUE(type, row, member) (*(type *)((char *)(row) + (member).offset))

/* For a flag, the maximum is "or" and the minimum is "and". */
enum merge { MERGE_KEEP, MERGE_SUM, MERGE_MIN, MERGE_MAX };

enum output_format { IN_TEXT = 1, IN_JSON = 2, IN_CSV = 4, IN_PAGE = 8 };
enum { FOR_PEOPLE = IN_TEXT | IN_CSV | IN_PAGE };

struct field {
  const char *key; /* in JSON, CSV and the page; NULL ends the list */
  struct member member;
  enum merge merge;
  unsigned not_in;            /* the output formats that leave it out */
  const char *heading;        /* in text, if that is not the key */
  bool is_prose;              /* text may cut its end off */
  bool is_null_if_empty;      /* in JSON */
  const char *const *choices; /* the names of an enum's values, up to a NULL */
  /* For a count that follows from the others, and has no member. */
  uint64_t (*derive)(const void *row);
  /* JSON has the count with this one added. The kind's `from_json` takes it out again. */
  struct member plus_in_json;
  /* JSON may lack it. It then equals `fallback`, or is what merging would ignore. */
  bool optional;
  struct member fallback;
  bool (*is_in_json)(const void *row); /* and in CSV; NULL for always */
};

/* For a measure that keeps a run of slots for each of its records. */
struct slot_layout {
  char record; /* the records' kind */
  size_t count;
  uint64_t maxima; /* a bit for each slot that holds a maximum, not a sum */
  /* Fills in the figures, from the slots of all threads together. The name, symbol, file,
     line, ordinal and exactness are already there, from the record. */
  void (*read)(void *row, const uint64_t *slots);
};

enum json_presence { LIST_IF_ANY, LIST_ALWAYS, LIST_REQUIRED };
enum { MOST_SORT_MEMBERS = 6 };

struct row_kind {
  const char *list; /* its key in JSON, and its member of a snapshot */
  size_t table_offset;
  size_t row_size;
  const char *noun;  /* for one row; NULL if only JSON shows these rows */
  const char *title; /* of its table */
  enum json_presence presence;
  const struct field *fields; /* in JSON's order */

  /* Rows that agree in `identity` are merged. The report's order is `rank`, then that. */
  struct member identity[MOST_SORT_MEMBERS + 1];
  struct member rank[MOST_SORT_MEMBERS + 1];

  /* What filters, --sort, --group-by and diff look at. They pass over a kind with no amount. */
  struct member name, symbol, file, line;
  struct member ordinal; /* among the rows of one name on one line */
  struct member family;  /* a statistic's group, or a scope's metric */
  struct member unit, exact, calls, accumulated, amount;
  const char *amount_name; /* if that is not its key */

  struct slot_layout slots;
  /* Each of these may be NULL. */
  void (*merge)(void *into, const void *row); /* for fields that depend on each other */
  const char *(*check)(const void *row);      /* what is wrong with a row from JSON, or NULL */
  void (*from_json)(void *row);               /* completes such a row */
  bool (*is_idle)(const void *row);           /* text leaves such rows out */
};

#define ROW_KIND(name)                                                                             \
  .list = #name, .table_offset = offsetof(struct snapshot, name), .row_size = sizeof(ROW)
/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is being declared. */
#define FOR_EACH_FIELD(each, kind)                                                                 \
  for (const struct field *each = (kind)->fields; (each)->key; (each)++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool is_member(const struct field *field, struct member member) {
  return member.type && field->member.type && field->member.offset == member.offset;
}

/* The name, symbol, file or line of a row that has a place in the source. */
static inline bool is_site_field(const struct row_kind *kind, const struct field *field) {
  return kind->file.type && (is_member(field, kind->name) || is_member(field, kind->symbol) ||
                             is_member(field, kind->file) || is_member(field, kind->line));
}

static inline bool is_maximum_slot(const struct row_kind *kind, size_t slot) {
  return slot < 64 && kind->slots.maxima >> slot & 1;
}

static inline bool is_exact(const struct row_kind *kind, const void *row) {
  return !kind->exact.type || VALUE(bool, row, kind->exact);
}

/* These give "" and 0 for a member that the row lacks. */
static inline const char *text_in(const void *row, struct member member) {
  return member.type ? VALUE(const char *, row, member) : "";
}

static inline uint64_t count_in(const void *row, struct member member) {
  return member.type ? VALUE(uint64_t, row, member) : 0;
}

/* The value of a text or a choice, and NULL for other fields. */
static inline const char *field_text(const struct field *field, const void *row) {
  return field->choices                    ? field->choices[VALUE(unsigned, row, field->member)]
         : field->member.type == TYPE_TEXT ? text_in(row, field->member)
                                           : NULL;
}

/* The value of any field but a text, a choice or a histogram. */
static inline long double field_number(const struct field *field, const void *row) {
  switch (field->member.type) {
  case TYPE_COUNT:
    return VALUE(uint64_t, row, field->member);
  case TYPE_SIGNED:
    return VALUE(int64_t, row, field->member);
  case TYPE_NUMBER:
    return VALUE(long double, row, field->member);
  case TYPE_FLAG:
    return VALUE(bool, row, field->member);
  default:
    return field->derive(row);
  }
}

static inline const uint64_t *field_histogram(const struct field *field, const void *row) {
  return &VALUE(uint64_t, row, field->member);
}

/* A sum that stops at INT64_MAX, the most that JSON readers take. */
static inline uint64_t add_counts(uint64_t left, uint64_t right) {
  uint64_t sum;
  return __builtin_add_overflow(left, right, &sum) || sum > INT64_MAX ? INT64_MAX : sum;
}

static inline uint64_t at_least_zero(uint64_t from, uint64_t less) {
  return from > less ? from - less : 0;
}

#endif
