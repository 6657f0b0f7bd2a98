/* Most of a trial's cost would be the build system's: it checks every target, runs libtool, and
   makes programs that the test never runs. So where each object of the test's programs and
   libraries can be traced to its compile, a trial repeats just those steps and links. */
#include "project.h"

#include "base/cli.h"
#include "base/keyed.h"
#include "shared/base/hash.h"
#include "stand_in/differences.h"
#include "stand_in/link_inputs.h"
#include "stand_in/stand_in.h"
#include "tree.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define RESOLUTION "-plugin-opt=-fresolution="

struct object {
  const char *assembler, *code; /* as the plain build had them */
  struct unit *source;          /* NULL for assembly that a person wrote */
  size_t which;                 /* of its steps */
};

struct input {
  const char *word;
  const char *archive; /* its name, or NULL for one object */
  struct object *objects;
  size_t count;
};

struct link {
  struct unit *unit;
  struct input *inputs;
  size_t count;
  const char *built; /* the hash of the command that made what is in the tree, with its stamp */
};

struct row {
  uint64_t key;
  const char **fields; /* of a line of `objects`, by its path or its hash */
  struct unit *source; /* by the hash of its code, alone or with its object's path */
  const struct step *step;
  bool is_ambiguous;
  struct unit *tested; /* by the unit's path */
};

static struct {
  struct unit **build_units; /* all the build's units, while the project has only the tested ones */
  size_t build_unit_count;
  struct link *links;
  size_t link_count;
  struct table rows;
  struct arena memory;
} state;

enum indexed { OBJECT, SOURCE, TESTED_UNIT };
enum { OBJECT_PATH, OBJECT_HASH, OBJECT_ASSEMBLER, OBJECT_CODE, OBJECT_FIELDS };

static struct row *row_of(enum indexed kind, const char *text) {
  return keyed_row(&state.rows, hash_string(kind + 1, text), sizeof(struct row), &state.memory);
}

/* From the test's files to their sources */

/* Copies of one file in two folders may give the same code. So may two compiles of one file, and
   then libtool's first, the position-independent one, serves for both. */
static void index_source(const char *key, struct unit *unit, const struct step *step) {
  struct row *row = row_of(SOURCE, key);
  row->is_ambiguous |= unit->is_temporary || (row->source && row->source != unit);
  row->source = unit;
  row->step = row->step ? row->step : step;
}

static void index_build(void) {
  struct words objects = read_words(workspace_path(".", "objects"));
  for (const char **at = objects.items; at < objects.items + objects.count; at += OBJECT_FIELDS) {
    row_of(OBJECT, at[OBJECT_PATH])->fields = at;
    row_of(OBJECT, at[OBJECT_HASH])->fields = at;
  }
  for (size_t i = 0; i < state.build_unit_count; i++) {
    struct unit *unit = state.build_units[i];
    for (size_t j = 0; !unit->is_link && j < unit->step_count; j++) {
      index_source(unit->steps[j].code, unit, &unit->steps[j]);
      index_source(format_text("%s%s", unit->steps[j].code, unit->steps[j].output), unit,
                   &unit->steps[j]);
    }
  }
}

/* A copy of the unit with none of its steps, which is then one of the project's. */
static struct unit *tested_unit(struct project *project, const struct unit *original) {
  struct row *row = row_of(TESTED_UNIT, original->path);
  if (!row->tested) {
    row->tested = allocate(1, sizeof *original);
    *row->tested = (struct unit){original->path, original->is_link, .plan = "", .built_plan = ""};
    project_add_unit(project, row->tested);
  }
  return row->tested;
}

static size_t tested_step(struct unit *unit, const struct step *step) {
  for (size_t i = 0; i < unit->step_count; i++)
    if (strcmp(unit->steps[i].command, step->command) == 0)
      return i;
  unit->steps = make_room(unit->steps, unit->step_count, sizeof *step);
  unit->steps[unit->step_count] = *step;
  return unit->step_count++;
}

/* `key` is the object's hash, or its path if it is gone. Returns false if its origin is not known.
 */
static bool add_object(struct project *project, struct input *input, const char *key,
                       const char *path) {
  const char **fields = row_of(OBJECT, key)->fields;
  if (!fields)
    return false;
  struct row origin = *row_of(SOURCE, format_text("%s%s", fields[OBJECT_CODE], path));
  origin = origin.source ? origin : *row_of(SOURCE, fields[OBJECT_CODE]);
  if (origin.is_ambiguous)
    return false;
  struct object object = {fields[OBJECT_ASSEMBLER], .code = fields[OBJECT_CODE]};
  if (origin.source) {
    object.source = tested_unit(project, origin.source);
    object.which = tested_step(object.source, origin.step);
  }
  input->objects = make_room(input->objects, input->count, sizeof object);
  input->objects[input->count++] = object;
  return true;
}

static bool is_older_than_search(const char *path) {
  return has_changed_since(workspace_path(".", "bin"), path);
}

static bool add_link(struct project *project, const struct unit *original) {
  if (original->step_count != 1)
    return false;
  struct link link = {tested_unit(project, original), .built = ""};
  tested_step(link.unit, original->steps);
  struct command command = command_of(original);
  size_t count;
  const struct link_input *inputs = link_inputs(&command, &count);
  for (const struct link_input *each = inputs; each < inputs + count; each++) {
    struct input input = {each->word, .archive = each->is_archive ? basename(each->path) : NULL};
    if (is_older_than_search(each->path))
      continue;
    /* The driver deletes an object that it made for one command. */
    if (!*stamp_of(each->path) && !add_object(project, &input, each->path, each->path))
      return false;
    for (size_t i = 0; i < each->object_count; i++)
      if (!add_object(project, &input, each->objects[i].hash, each->objects[i].name))
        return false;
    link.inputs = make_room(link.inputs, link.count, sizeof input);
    link.inputs[link.count] = input;
    link.count += input.count > 0;
  }
  state.links = make_room(state.links, state.link_count, sizeof link);
  state.links[state.link_count++] = link;
  tree_prepare_swap(original->path);
  return true;
}

enum shortcut_change shortcut_follow_test(struct project *project) {
  if (!project->takes_shortcut) {
    state.build_units = project->units;
    state.build_unit_count = project->unit_count;
    project->units = NULL;
    project->unit_count = 0;
    project->takes_shortcut = true;
    index_build();
  }
  size_t known = state.link_count;
  struct tested_code code = project_trace_test(project);
  for (size_t i = 0; i < code.files.count; i++) {
    const char *path = code.files.items[i];
    const struct unit *link = NULL;
    for (size_t j = 0; j < state.build_unit_count; j++)
      link = state.build_units[j]->is_link && strcmp(state.build_units[j]->path, path) == 0
                 ? state.build_units[j]
                 : link;
    if (!row_of(TESTED_UNIT, path)->tested &&
        !(link ? add_link(project, link) : is_older_than_search(path)))
      return SHORTCUT_IMPOSSIBLE;
  }
  project_sort_units(project, 0);
  return code.blind_spots.count || !state.link_count ? SHORTCUT_IMPOSSIBLE
         : state.link_count > known                  ? SHORTCUT_GROWN
                                                     : SHORTCUT_WHOLE;
}

void shortcut_leave(struct project *project) {
  tree_swap_back();
  unlink(workspace_path(".", "swapped"));
  project->units = state.build_units;
  project->unit_count = state.build_unit_count;
  project->takes_shortcut = false;
}

/* A trial */

static struct words as_in_build(const struct command *command, struct words more) {
  struct words line = {0};
  words_add_all(&line, WORDS("env", "-i", "-C", command->folder));
  words_add_all(&line, command->environment);
  words_add(&line, command->program);
  words_add_all(&line, command->arguments);
  words_add_all(&line, more);
  return line;
}

struct work {
  struct words objects;              /* that are to be made */
  struct words assemblies, archives; /* shell commands */
  bool has_failed;
};

static const char *planned_object(struct project *project, const struct object *object,
                                  struct work *work) {
  if (!object->source)
    return cached_object(object->assembler, object->code);
  const struct step *step = project_known_step(project, object->source, object->which);
  const char *path = cached_object(object->assembler, step->code);
  work->has_failed |= !has_succeeded(step);
  if (!work->has_failed && !*stamp_of(path) && !words_have(work->objects, path)) {
    words_add(&work->objects, path);
    struct command assembler = command_load(object->assembler);
    words_add(&work->assemblies,
              shell_command(
                  as_in_build(&assembler, WORDS("-o", path, format_text("%s.s", step->result)))));
  }
  return path;
}

/* An archive is a thin one, of the objects in the cache. It keeps its name for --exclude-libs. */
static const char *planned_input(struct project *project, const struct command *link,
                                 const struct input *input, struct work *work) {
  if (!input->archive)
    return planned_object(project, input->objects, work);
  struct words objects = {0};
  for (size_t i = 0; i < input->count; i++)
    words_add(&objects, planned_object(project, &input->objects[i], work));
  char *folder = workspace_path("cache", format_text("%s.ar", hash_of_bytes(join_words(objects))));
  char *path = format_text("%s/%s", folder, input->archive);
  if (*stamp_of(path))
    return path;
  mkdir(folder, 0700);
  char *members = format_text("%s/members", folder);
  write_file(members, span_of(command_text(objects)), O_TRUNC);
  struct words line = {0};
  words_add(&line, "ar");
  const char *plugin = value_of(link->arguments, "-plugin ");
  if (plugin)
    words_add_all(&line, WORDS("--plugin", plugin));
  words_add_all(&line, WORDS("qcsT", path, format_text("@%s", members)));
  words_add_once(&work->archives, shell_command(line));
  return path;
}

static struct words planned_link(struct project *project, const struct link *link,
                                 struct work *work) {
  struct command bad = command_of(link->unit);
  struct plan plan = plan_parse(link->unit->plan);
  struct command command = planned_command(&bad, link->unit->path, &plan);
  struct words arguments = {0};
  for (size_t i = 0; i < command.arguments.count; i++) {
    const char *word = command.arguments.items[i];
    /* These would write over the plain build's files. */
    if (has_prefix(word, "-Map") || has_prefix(word, "--Map=") ||
        has_prefix(word, "--dependency-file")) {
      i += command_takes_value(&command, word);
      continue;
    }
    const struct input *input = link->inputs;
    while (input < link->inputs + link->count && strcmp(input->word, word) != 0)
      input++;
    words_add(&arguments, input < link->inputs + link->count
                              ? planned_input(project, &bad, input, work)
                          : has_prefix(word, RESOLUTION)
                              ? format_text(RESOLUTION "%s", workspace_path("cache", "resolution"))
                              : word);
  }
  command.arguments = arguments;
  struct words environment = {0};
  words_add_all(&environment, bad.environment);
  if (*project->lto_plan)
    words_add(&environment, format_text("COMPILER_PATH=%s/bin:%s", workspace,
                                        command_variable(&bad, "COMPILER_PATH=")));
  command.environment = environment;
  return as_in_build(&command, WORDS("-o", tree_draft_of(link->unit->path)));
}

static const char *mark_of(const struct project *project, const struct link *link,
                           struct words line) {
  return format_text("%s %s %s", hash_of_bytes(join_words(line)), hash_of_text(project->lto_plan),
                     stamp_of(link->unit->path));
}

bool shortcut_build(struct project *project, bool links_all) {
  project_compile_all(project);
  replace_file(workspace_path("plans", "lto"), span_of(project->lto_plan));
  bool has_linked = false;
  for (struct link *link = state.links; link < state.links + state.link_count; link++) {
    struct work work = {0};
    struct words line = planned_link(project, link, &work);
    if (!links_all && strcmp(link->built, mark_of(project, link, line)) == 0)
      continue;
    project->builds += !has_linked;
    has_linked = true;
    if (work.has_failed || !project_run_jobs(project, work.assemblies) ||
        !project_run_jobs(project, work.archives) || !project_run_tools(project, line, 0) ||
        !tree_swap_in(link->unit->path))
      return false;
    link->built = mark_of(project, link, line);
  }
  return true;
}

bool shortcut_is_intact(void) {
  for (const struct link *link = state.links; link < state.links + state.link_count; link++)
    if (!has_suffix(link->built, format_text(" %s", stamp_of(link->unit->path))))
      return false;
  return true;
}
