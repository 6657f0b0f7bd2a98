/* A record is RECORD_FIELD_COUNT strings, each ended by a zero byte. The
   runtime copies records to the run folder as they are, so a change here is a
   change to the file format too (docs/format.md). */
#ifndef INSTR_ABI_RECORD_H
#define INSTR_ABI_RECORD_H

enum record_field {
  RECORD_TAG, /* a kind, then any flags. A function's own gate then has its number of statements. */
  RECORD_FILE,
  RECORD_LINE,   /* decimal */
  RECORD_NAME,   /* the short name, or the text of a setting */
  RECORD_SYMBOL, /* empty when equal to the name */
  RECORD_ALIAS,  /* gates and timers: another name, such as one without inline namespaces;
                    loops: which of the function's loops on that line it is;
                    C++ functions: which of the definitions on that line it comes from */
  RECORD_CALLER, /* call gates: the function that holds the call;
                    counted functions: how many lines they have;
                    an uncounted one that is an alias: the key of its function */
  RECORD_FIELD_COUNT
};

enum record_kind {
  RECORD_FUNCTION = 'F',
  RECORD_UNCOUNTED = 'U', /* a function that only edges name; with no file if only declared */
  RECORD_EDGE = 'E',      /* its name and its caller are keys (shared/base/record.h) */
  RECORD_GATE = 'G',
  RECORD_LOOP = 'L',
  RECORD_SCOPE = 'S',
  RECORD_TIMER = 'T', /* a scope of time=. Its slot counts its calls, asleep or awake. */
  RECORD_COUNTER = 'C',
  RECORD_RETURN = 'R',
  RECORD_PATTERNS = 'P',  /* its name has a line for each pattern of the key in its alias */
  RECORD_NEAR_NAME = 'N', /* its symbol is near such a pattern, by the distance in its line */
  RECORD_SOURCE = 'I'     /* a file that other records name; its name is a digest of the text */
};

enum record_flag {
  RECORD_INEXACT = 'x',        /* the compiler may have removed calls */
  RECORD_ONE_DEFINITION = 'o', /* every copy of this symbol is one function */
  RECORD_BY_CALLER = 'e',      /* its calls that are on no edge have an unknown caller */
  RECORD_AT_CALL = 'c',        /* a gate around a call, not in the callee */
  RECORD_PUBLIC = 'p',         /* other files can call this symbol */
  RECORD_HIDDEN = 'h',         /* but only those of its own module */
  RECORD_STATIC_INLINE = 'n',  /* the gated function is declared `static inline` */
  RECORD_THROWS = 't',         /* a skipped call can throw */
  RECORD_ONLY_THROWS = 'T',
  RECORD_MATCHED = 'm',         /* each of these patterns has matched something */
  RECORD_COMPILED = 'd',        /* the compiler read this file, and was not just told of it */
  RECORD_RETURNS_INTEGER = 'i', /* or a pointer */
  RECORD_RETURNS_REAL = 'r'
};

#endif
