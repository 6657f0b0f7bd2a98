#include "gcc/gcc.h"

#include "gcc/verify.h"

#include "gcc/builder.h"

struct label_uses {
  hash_set<tree> defined;
  std::vector<tree> used;
};

static tree note_labels(gimple_stmt_iterator *at, bool *, walk_stmt_info *walk) {
  label_uses &labels = *static_cast<label_uses *>(walk->info);
  gimple *statement = gsi_stmt(*at);
  if (glabel *definition = dyn_cast<glabel *>(statement))
    labels.defined.add(gimple_label_label(definition));
  for (tree label : labels_of_jump(statement))
    labels.used.push_back(label);
  return NULL_TREE;
}

// GCC would meet a lost label only when it builds the flow graph, and crash there.
static void verify_labels(gimple_seq body) {
  label_uses labels;
  walk_statements(&body, note_labels, &labels);
  for (tree label : labels.used)
    if (!labels.defined.contains(label))
      internal_error("instr: a jump has lost its label");
}

void verify_function() {
  unsigned form = cfun->curr_properties;
  if (form & PROP_rtl) {
    verify_rtl_sharing();
  } else if (form & PROP_cfg) {
    verify_gimple_in_cfg(cfun, true);
    verify_flow_info();
    if (form & PROP_ssa)
      verify_ssa(true, true);
  } else {
    verify_gimple_in_seq(gimple_body(current_function_decl));
    verify_labels(gimple_body(current_function_decl));
  }
}
