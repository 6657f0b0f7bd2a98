// The way from a call to its function's return, for hand_over.cc and tail_recursion.cc. Both copy
// it without the measuring that keeps GCC from making a tail call.
#ifndef INSTR_PLUGIN_MEASURES_RETURN_PATH_H
#define INSTR_PLUGIN_MEASURES_RETURN_PATH_H

#include "emit/hooks.h"

// A bound that also ends the walk round an endless loop. GCC may inline recursion eight deep, with
// a few scopes each time.
const size_t most_steps = 256;

struct step {
  enum {
    way,       // an edge, which stands for the PHIs that it leads to
    own_work,  // of the program's, the return included
    leave,     // of a scope that was open during the call
    measuring, // of a function that GCC has inlined after the call
    gate       // of such a function; the way goes on as if it were dormant
  } kind;
  gimple *statement;
  edge through;
};

struct return_path {
  gcall *call;
  std::vector<step> steps; // empty unless the call might be a tail call without instr
  bool has(decltype(step::kind) kind) const;
};

// Only a recursive call may have `measuring` and `gate` steps.
return_path path_to_return(gcall *call);
bool is_recursive(gcall *call);
bool is_leave(gimple *statement);
// The asm that gives a scope's address, or the call that gives the frame.
bool gives_operand_of_enter(gimple *statement);
// The only edge of that sort, or nullptr.
edge edge_out(basic_block block, bool for_exceptions);
// Starts a new block at the statement, and returns the edge into it.
edge split_before(gimple *statement);
// Makes such an edge a rare one, which is taken only if `value` is not zero. Returns the usual way,
// which leads to `after`.
edge add_usual_way_round(edge in, basic_block after, tree value);

// Adds statements to the end of a block, with SSA names of their own.
class block_writer {
public:
  block_writer(basic_block block, location_t location) : block(block), location(location) {}

  void add(gimple *statement);
  // These return the result.
  tree call(gcall *statement);
  tree frame();
  tree compute(tree_code operation, tree left, tree right);
  // It uses the copies of what has been copied before it.
  gimple *add_copy(gimple *original);
  // The same, after copies of the statements that give its operands, where those are missing.
  void add_copy_with_operands(gimple *original);
  void pass_through(edge way);
  tree value_of(tree name) const;

private:
  basic_block block;
  location_t location;
  std::map<tree, tree> copies;
};

//     test:  if (0)                    `branch`, whose left side is for the caller to fill in
//              the call, as it was
//            else hand_over(s, frame);
//     tail:  return the call;
struct tail_fork {
  gcond *branch;
  gimple *tail_call;
  basic_block tail;
  std::vector<tree> timers; // the serials of the scopes, unless one of them cannot sleep
};
tail_fork add_tail_path(const return_path &path);

#endif
