/* instr events */
#include "events.h"
#include "load/load.h"
#include "locate.h"
#include "names.h"
#include "shared/rows/format.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void free_strings(struct words *list) {
  for (size_t i = 0; i < list->count; i++)
    free((char *)list->items[i]);
  free(list->items);
}

static bool names_run(const char *path) {
  struct stat status;
  const char *suffix = strrchr(path, '.');
  return strcmp(path, DEFAULT_RUN) == 0 || (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) ||
         (suffix && (strcmp(suffix, ".json") == 0 || strcmp(suffix, PROFILE_SUFFIX) == 0));
}

/* A file that took the place of a lost one is found for both, and is read once. */
static void add_files_of(struct words *files, const struct snapshot *run, const char *operand) {
  struct names found = {0};
  for (size_t i = 0; i < run->event_files.count; i++) {
    char *path = locate_event_file(run->event_files.rows[i], operand);
    if (names_intern(&found, path)->count++)
      free(path);
    else
      words_add(files, path);
  }
  arena_free(&found.arena);
}

/* Returns false if some of a run could not be read. */
static bool add_operand(struct events_request *request, const char *operand) {
  if (!names_run(operand)) {
    words_add(&request->files, format_text("%s", operand));
    return true;
  }
  struct snapshot run = {0};
  bool all_read = load_run(&run, operand);
  snapshot_finish(&run);
  add_files_of(&request->files, &run, operand);
  for (size_t i = 0; i < run.events.count; i++)
    snapshot_add(&request->recorded, &events_kind, run.events.rows[i]);
  if (all_read && !run.event_files.count)
    complain("%s has no event file; call stat_ev_begin, or set INSTR_STATEV=PREFIX", operand);
  all_read &= run.event_files.count > 0;
  snapshot_free(&run);
  return all_read;
}

static void add_keys(struct words *keys, const char *option) {
  size_t count_before = keys->count;
  struct span list = span_of(option);
  for (struct span item; span_next_item(&list, &item);) {
    char *key = allocate(span_length(item) + 1, 1);
    for (size_t length = 0; item.begin < item.end; item.begin++)
      if (strncmp(item.begin, "\\,", 2) != 0)
        key[length++] = *item.begin;
    words_add(keys, key);
  }
  if (keys->count == count_before)
    die("--by needs a context key, as in --by=function");
}

static void read_options(struct events_request *request, int argc, char **argv) {
  static const struct option options[] = {{"by", required_argument, NULL, 'b'},
                                          {"sql", required_argument, NULL, 's'},
                                          {"raw", no_argument, NULL, 'r'},
                                          {"db", required_argument, NULL, 'd'},
                                          {"format", required_argument, NULL, 'f'},
                                          {"output", required_argument, NULL, 'o'},
                                          HELP_OPTION,
                                          {0}};
  for (int option; (option = next_option(argc, argv, ":ho:", options, &events_subcommand)) != -1;) {
    if (option == 'b')
      add_keys(&request->keys, optarg);
    else if (option == 's' && request->sql)
      die("give --sql only once");
    else if (option == 's')
      request->sql = optarg;
    else if (option == 'r')
      request->raw = true;
    else if (option == 'd')
      request->database_path = optarg;
    else if (option == 'f')
      request->format = choose("format", optarg, "text, csv, jsonl, json");
    else
      request->output_path = optarg;
  }
  if ((request->keys.count > 0) + (request->sql != NULL) + request->raw > 1)
    die("give only one of --by, --sql and --raw");
  if (request->database_path && !*request->database_path)
    die("--db needs a file name");
}

static enum status run(int argc, char **argv) {
  struct events_request request = {0};
  read_options(&request, argc, argv);
  bool all_read = optind < argc || add_operand(&request, DEFAULT_RUN);
  for (int i = optind; i < argc; i++)
    all_read &= add_operand(&request, argv[i]);
  if (request.files.count)
    all_read &= answer_events_request(&request);
  free_strings(&request.files);
  free_strings(&request.keys);
  snapshot_free(&request.recorded);
  return all_read ? STATUS_DONE : STATUS_TROUBLE;
}

const struct subcommand events_subcommand = {
    "events", "summarise, query or export statistic events",
    "usage: instr events [FILE...|RUN] [--by=KEY[,KEY...] | --sql=QUERY | --raw]\n"
    "                    [--db=FILE] [--format=text|csv|jsonl|json] [-o FILE]\n"
    "\n"
    "Shows the count, sum, minimum, mean and maximum of each event. A FILE is an .ev\n"
    "file from instr or libFirm, plain or gzipped; - is stdin. Several add up. The\n"
    "default is " DEFAULT_RUN ". The program may have crashed, or may still be running.\n"
    "\n"
    "  --by=KEY,...       a row for each value of these contexts, largest sum first\n"
    "  --sql=QUERY        show the rows of this SQLite query instead\n"
    "  --raw              show every event with its contexts instead\n"
    "  --db=FILE          also save the events as an SQLite database\n"
    "  --format=FORMAT    text (the default), csv, jsonl or json\n"
    "  -o, --output=FILE  write there instead of to stdout\n"
    "\n"
    "The tables join on id:\n"
    "  ctx(id, KEY...)           ev(id, NAME...)                  as libFirm's\n"
    "  contexts(id, key, value)  events(number, id, name, value)  the long form\n"
    "\n"
    "A bad line is named on stderr, the rest are read, and the status is 2.\n"
    "\n"
    "example: instr events build.ev --by=function\n"
    "         instr events build.ev --sql='select function, sum(spills)\n"
    "             from ctx join ev using (id) group by 1 order by 2 desc limit 1'\n",
    run};
