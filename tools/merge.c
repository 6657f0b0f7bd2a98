/* instr merge */
#include "cli.h"
#include "load.h"
#include "report/report.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Closes the file. Returns 0 once the report is on the disk, or an errno value. */
static int write_whole(int descriptor, mode_t mode, const struct snapshot *snapshot) {
  FILE *file = fdopen(descriptor, "w");
  if (!file) {
    close(descriptor);
    return ENOMEM;
  }
  struct output output;
  report_json(output_to_stream(&output, file, ""), snapshot);
  int error = sink_flush(&output.sink);
  /* Some file systems have no modes, and the report is as good without. */
  fchmod(descriptor, mode);
  if (!error && (fflush(file) != 0 || fsync(descriptor) != 0))
    error = errno;
  return fclose(file) != 0 && !error ? errno : error;
}

/* Writes beside the file and renames, so that it is either as it was or whole. */
static int replace_with_report(const char *path, mode_t mode, const struct snapshot *snapshot) {
  char *copy = format_text("%s", path);
  char *temporary = format_text("%s/.instr-merge-XXXXXX", dirname(copy));
  /* Ctrl-C waits, so that the temporary file is never left behind. */
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &before);
  int descriptor = mkostemp(temporary, O_CLOEXEC);
  int error = descriptor < 0 ? errno : write_whole(descriptor, mode, snapshot);
  if (!error && rename(temporary, path) != 0)
    error = errno;
  if (error && descriptor >= 0)
    unlink(temporary);
  signal(SIGXFSZ, SIG_IGN);
  sigprocmask(SIG_SETMASK, &before, NULL);
  free(temporary);
  free(copy);
  return error;
}

static mode_t mode_of_new_file(void) {
  mode_t mask = umask(0);
  umask(mask);
  return DEFFILEMODE & ~mask;
}

static void save(const char *path, const struct snapshot *snapshot) {
  struct stat status;
  bool exists = stat(path, &status) == 0;
  if (strcmp(path, "-") == 0 || (exists && !S_ISREG(status.st_mode))) {
    struct output output;
    report_json(output_open(&output, path), snapshot);
    output_close(&output);
    return;
  }
  char *target = realpath(path, NULL);
  int error = exists && access(path, W_OK) != 0 ? errno : 0;
  if (!error)
    error =
        replace_with_report(target ? target : path,
                            exists ? status.st_mode & ACCESSPERMS : mode_of_new_file(), snapshot);
  free(target);
  if (error)
    die("cannot write %s: %s", path, strerror(error));
}

static enum status run(int argc, char **argv) {
  static const struct option options[] = {
      {"output", required_argument, NULL, 'o'}, HELP_OPTION, {0}};
  const char *path = NULL;
  while (next_option(argc, argv, ":ho:", options, &merge_subcommand) != -1)
    path = optarg;
  if (!path || optind == argc)
    die("merge needs some runs and -o FILE; see 'instr merge --help'");

  struct snapshot snapshot = {0};
  bool all_read = load_runs(&snapshot, argv + optind, (size_t)(argc - optind));
  snapshot_finish(&snapshot);
  if (all_read)
    save(path, &snapshot);
  else
    complain("%s was not written, since it would lack what could not be read", path);
  snapshot_free(&snapshot);
  return all_read ? STATUS_DONE : STATUS_TROUBLE;
}

const struct subcommand merge_subcommand = {
    "merge", "add runs up into one JSON report",
    "usage: instr merge RUN... -o FILE\n"
    "\n"
    "Adds up run folders and JSON reports, call trees included, into one JSON report\n"
    "that serves as a RUN. Their order does not matter, and FILE may be one of them.\n"
    "\n"
    "  -o, --output=FILE  where to write; - is stdout\n"
    "\n"
    "If anything cannot be read or written, FILE stays as it was and the status is 2.\n"
    "\n"
    "example: instr merge total.json instr.out/latest -o total.json\n",
    run};
