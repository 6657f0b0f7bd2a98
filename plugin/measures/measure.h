// A measure is what a key adds to the functions that it chooses. Each has a line in keys.def and
// an object in a file of this folder. Options, `help`, `explain` and the pass loop over them.
#ifndef INSTR_PLUGIN_MEASURES_MEASURE_H
#define INSTR_PLUGIN_MEASURES_MEASURE_H

#include "patterns.h"

// Whether a function gets a measure. Every "no" to what was asked for carries its reason.
struct choice {
  match asked = match::none;
  const char *why_not = nullptr;
  bool wanted() const { return asked != match::none && !why_not; }
};

// What a function does first is added last.
enum class position { around_body, before_that, around_gate, first };

class measure {
public:
  // For `explain`: what a function is with this measure, and without it.
  measure(const char *with, const char *without, position where = position::around_body)
      : with(with), without(without), where(where) {}

  const char *const with;
  const char *const without;
  const position where;
  pattern_list patterns;

  // Adds it to the current function, which is GIMPLE and not yet lowered.
  virtual void add() const = 0;

  // For a key whose items are more than patterns: how they look, and their reader.
  virtual const char *form() const { return nullptr; }
  virtual bool read(span, arena *, parse_error *) { return false; }

  // One that asks for it, as an exact name would.
  virtual const char *attribute() const { return nullptr; }
  virtual choice choose(tree function, match asked) const { return {asked, why_not(function)}; }
  virtual const char *why_not(tree) const { return nullptr; }
  virtual std::string describe(tree function, const choice &made) const;
  // Says what the user must hear even without `explain`.
  virtual void report(tree function, const choice &made) const;

  // Lists a function that GCC may drop before add() is called.
  virtual void list(tree) const {}
  // For every function, chosen or not, before anything is added.
  virtual void prepare(bool /*wanted*/) const {}
  // Whether it acts on what is being parsed, as a precompiled header would keep.
  virtual bool acts_while_parsing() const { return false; }
  virtual void start_parsing(const char * /*plugin_name*/) const {}

protected:
  ~measure() = default;
};

#define MEASURE(name, ...) extern measure &name##_measure;
#define LIST(...)
#define FLAG(...)
#include "keys.def"

// In the order of keys.def.
const std::vector<measure *> &all_measures();

#endif
