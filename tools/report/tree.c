/* The call tree of each metric. Where it must be cut, the lightest paths go. */
#include "views.h"

#include "doubts.h"

#include <stdlib.h>
#include <string.h>

/* About what the figures take, and the least that a name should get. */
enum { WIDTH_BESIDE_INDENT = 64, LEAST_LEVELS = 4, MOST_LEVELS = 64 };

struct node {
  const struct path_row *path;
  uint64_t weight; /* never more than its parent's, so a cut keeps a tree */
  uint64_t listed; /* its flat amount, and those of all the paths under it */
  bool may_call_back;
  struct node *parent;
  struct node *first_child;
  struct node *next_sibling;
};

struct tree_view {
  const struct page *page;
  const char **labels; /* by scope */
  struct node **nodes;
  size_t count;
  uint64_t total;
  size_t levels; /* that are indented */
};

static int heaviest_first(const void *left, const void *right) {
  const struct node *a = *(struct node *const *)left;
  const struct node *b = *(struct node *const *)right;
  const struct scope_row *scope = a->path->scope;
  if (!is_same_metric(scope, b->path->scope))
    return COMPARE_NUMBERS(scope->index, b->path->scope->index);
  int order = COMPARE_NUMBERS(b->weight, a->weight);
  return order ? order : COMPARE_NUMBERS(a->path->index, b->path->index);
}

static struct facts path_facts(const struct path_row *path) {
  struct facts facts = facts_of(&scopes_kind, path->scope);
  facts.calls = path->calls;
  facts.accumulated = path->accumulated;
  facts.amount = (int64_t)path->flat;
  return facts;
}

static int sibling_order(const void *left, const void *right, void *key) {
  const struct path_row *first = (*(struct node *const *)left)->path;
  const struct path_row *second = (*(struct node *const *)right)->path;
  struct facts a = path_facts(first);
  struct facts b = path_facts(second);
  int order = compare_facts(&a, &b, *(enum sort_key *)key);
  return order ? order : COMPARE_NUMBERS(first->index, second->index);
}

/* Links the nodes, and leaves them with each one's descendants straight after it. */
static void arrange(struct node **nodes, size_t count, enum sort_key key) {
  qsort_r(nodes, count, sizeof *nodes, sibling_order, &key);
  struct node *next = NULL;
  for (size_t i = count; i-- > 0;) {
    struct node **first = nodes[i]->parent ? &nodes[i]->parent->first_child : &next;
    nodes[i]->next_sibling = *first;
    *first = nodes[i];
  }
  for (size_t i = 0; next; i++) {
    nodes[i] = next;
    if (next->first_child) {
      next = next->first_child;
      continue;
    }
    while (next && !next->next_sibling)
      next = next->parent;
    next = next ? next->next_sibling : NULL;
  }
}

static void write_indent(struct sink *sink, const struct tree_view *tree, const struct node *node) {
  static const char *const guides[2][4] = {{"  ", "| ", "`-", "|-"}, {"  ", "│ ", "└─", "├─"}};
  size_t depth = node->path->depth;
  size_t levels = depth < tree->levels ? depth : tree->levels;
  const char *pieces[MOST_LEVELS];
  for (size_t i = levels; i-- > 0; node = node->parent)
    pieces[i] = guides[tree->page->look.unicode][(i + 1 == levels ? 2 : 0) + !!node->next_sibling];
  for (size_t i = 0; i < levels; i++)
    sink_text(sink, depth > levels ? "  " : pieces[i]);
  if (depth > levels) {
    sink_text(sink, "[");
    sink_unsigned(sink, depth);
    sink_text(sink, "] ");
  }
}

/* The page's isPartlyDrawn has the same margin. */
static bool is_partly_listed(const struct node *node) {
  return node->may_call_back &&
         at_least_zero(node->path->accumulated, node->listed) > node->listed / 100;
}

static void fill_path(struct columns *columns, const void *context, size_t index) {
  const struct tree_view *tree = context;
  const struct path_row *path = tree->nodes[index]->path;
  const struct scope_row *scope = path->scope;
  const char *base_folder = tree->page->options.base_folder;
  cell_count(columns, path->calls);
  cell_amount(columns, is_partly_listed(tree->nodes[index]) ? "^" : mark_of_accumulated(scope),
              path->accumulated, scope->unit);
  cell_share(columns, path->accumulated, tree->total);
  cell_amount(columns, mark_of_flat(scope), path->flat, scope->unit);
  char buffer[MOST_LEVELS * sizeof "└─" + 32];
  struct sink indent = sink_into(buffer, sizeof buffer);
  write_indent(&indent, tree, tree->nodes[index]);
  cell_pair(columns, sink_string(&indent), path_below(tree->labels[scope->index], base_folder));
  cell_place(columns, path_below(scope->file, base_folder), scope->line);
}

static void write_metric_tree(struct sink *sink, struct tree_view *tree, const struct view *view) {
  const struct text_options *options = &tree->page->options;
  const struct scope_row *scope = tree->nodes[0]->path->scope;
  const struct table *all_scopes = &(options->whole ? options->whole : view->snapshot)->scopes;
  struct scope_row total = metric_total(all_scopes, scope);
  size_t shown = rows_shown(tree->count, options);
  tree->total = total.flat;
  arrange(tree->nodes, shown, view->sort_key);
  start_title(sink, "Call tree by ", options);
  sink_printable(sink, scope->metric);
  sink_text(sink, ": ");
  sink_amount(sink, tree->total, scope->unit);
  sink_text(sink, " in all");
  end_title(sink, options);
  write_table(sink,
              &(struct text_table){"path", "calls accumulated share flat scope location", ">>%>np",
                                   tree->count, fill_path, tree},
              options);
  write_time_note(sink, "  ", &total);
  bool any_partly_listed = false;
  struct scope_notes notes = {0};
  for (size_t i = 0; i < shown; i++) {
    any_partly_listed |= is_partly_listed(tree->nodes[i]);
    note_scope(&notes, tree->nodes[i]->path->scope);
  }
  write_scope_notes(sink, notes);
  if (any_partly_listed)
    sink_text(
        sink,
        "  ^ more than is under it: a call back into an open scope is listed in that outer one\n");
  write_tree_doubts(sink, all_scopes, scope, "  ");
}

static size_t levels_that_fit(size_t width) {
  size_t levels = width > WIDTH_BESIDE_INDENT ? (width - WIDTH_BESIDE_INDENT) / 2 : 0;
  return !width || levels > MOST_LEVELS ? MOST_LEVELS
         : levels < LEAST_LEVELS        ? LEAST_LEVELS
                                        : levels;
}

/* The nodes of each metric together, and the heaviest of them first. */
static struct node **rank_nodes(const struct table *paths, struct arena *arena) {
  struct node *nodes = arena_allocate(arena, paths->count * sizeof *nodes);
  struct node **ranked = arena_allocate(arena, paths->count * sizeof *ranked);
  for (size_t i = 0; i < paths->count; i++) {
    const struct path_row *path = paths->rows[i];
    nodes[i] = (struct node){.path = path, .weight = path->accumulated, .listed = path->flat};
    if (path->parent) {
      nodes[i].parent = &nodes[path->parent->index];
      nodes[i].may_call_back = nodes[i].parent->may_call_back || path->parent->indirect_calls;
      if (nodes[i].weight > nodes[i].parent->weight)
        nodes[i].weight = nodes[i].parent->weight;
    }
    ranked[i] = &nodes[i];
  }
  for (size_t i = paths->count; i-- > 0;)
    if (nodes[i].parent)
      nodes[i].parent->listed = add_counts(nodes[i].parent->listed, nodes[i].listed);
  qsort(ranked, paths->count, sizeof *ranked, heaviest_first);
  return ranked;
}

void write_call_tree(struct sink *sink, const struct page *page, const void *context) {
  const struct view *view = context;
  const struct table *scopes = &view->snapshot->scopes;
  size_t count = view->snapshot->paths.count;
  struct arena scratch = {0};
  struct node **ranked = rank_nodes(&view->snapshot->paths, &scratch);
  struct tree_view tree = {
      .page = page,
      .labels = choose_labels(scopes->rows, scopes->count, scopes->count, &page->options, &scratch),
      .levels = levels_that_fit(page->look.width)};
  write_processes(sink, &view->snapshot->processes, &page->options);
  for (size_t first = 0; first < count; first += tree.count) {
    tree.nodes = ranked + first;
    for (tree.count = 1; first + tree.count < count; tree.count++)
      if (!is_same_metric(tree.nodes[0]->path->scope, tree.nodes[tree.count]->path->scope))
        break;
    write_metric_tree(sink, &tree, view);
  }
  if (!count && page->options.whole && page->options.whole->paths.count)
    sink_text(sink, "\nNo scope in the call tree passes the filters.\n");
  else if (!count)
    sink_text(sink,
              "\nThere is no call tree. Build with -fplugin-arg-instr-time=PATTERN for one.\n");
  arena_free(&scratch);
}
