#include "edges.h"

#include "shared/base/hash.h"

#include <string.h>

struct matched_function {
  const struct function_row *row;
  const struct function_row *partner; /* in the other run, or NULL */
  size_t pair;
};

static uint64_t hash_of(const void *row) { return hash_bytes(0, &row, sizeof row); }

static int differs(const void *matched, const void *row) {
  return ((const struct matched_function *)matched)->row != row;
}

void start_edge_matching(struct edge_matching *matching, const struct snapshot *old_run,
                         const struct snapshot *new_run, const struct change_list *functions) {
  matching->runs[0] = old_run;
  matching->runs[1] = new_run;
  for (size_t side = 0; side < 2 && (old_run->edges.count || new_run->edges.count); side++) {
    const struct table *edges = &matching->runs[side]->edges;
    for (size_t i = 0; i < edges->count; i++)
      add_end(&matching->callees[side], &((const struct edge_row *)edges->rows[i])->callee,
              &matching->arena);
    for (size_t i = 0; i < functions->count; i++) {
      const void *rows[] = {functions->changes[i].old_row, functions->changes[i].new_row};
      struct matched_function matched = {rows[side], rows[!side], i};
      if (matched.row)
        table_add(&matching->functions, &matching->arena, hash_of(matched.row), &matched,
                  sizeof matched);
    }
  }
}

/* NULL for a function that is not counted. */
static const struct matched_function *find_match(const struct edge_matching *matching,
                                                 const struct edge_end *end, bool is_new) {
  const struct function_row *row = find_function(matching->runs[is_new], end);
  return row ? table_find(&matching->functions, hash_of(row), row, differs) : NULL;
}

static const char *end_identity(struct edge_matching *matching, const struct edge_end *end,
                                bool is_new) {
  const struct matched_function *matched = find_match(matching, end, is_new);
  const char *slash = strrchr(end->file, '/');
  return matched ? arena_format(&matching->arena, "%zu", matched->pair)
                 : ARENA_JOIN(&matching->arena, end->symbol, " ", slash ? slash + 1 : end->file);
}

const char *edge_identity(struct edge_matching *matching, const struct edge_row *edge,
                          bool is_new) {
  return ARENA_JOIN(&matching->arena, end_identity(matching, &edge->caller, is_new), " calls ",
                    end_identity(matching, &edge->callee, is_new));
}

bool is_comparable(const struct edge_matching *matching, const struct change *change) {
  if (change->old_row && change->new_row)
    return true;
  bool is_new = change->new_row;
  const struct edge_row *edge = is_new ? change->new_row : change->old_row;
  const struct matched_function *callee = find_match(matching, &edge->callee, is_new);
  const struct function_row *other = callee ? callee->partner : NULL;
  if (!other || !other->calls)
    return matching->runs[!is_new]->edges.count;
  struct edge_end end = end_of_function(other);
  return find_end(&matching->callees[!is_new], &end);
}
