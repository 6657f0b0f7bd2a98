// Makes the statev calls that its arguments spell out, such as "push k v".
#include <instr/statev.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int act(const char *verb, char **words) {
  if (strcmp(verb, "begin") == 0)
    return stat_ev_begin(words[0], words[1]), 2;
  if (strcmp(verb, "push") == 0)
    return stat_ev_ctx_push_str(words[0], words[1]), 2;
  if (strcmp(verb, "wide") == 0)
    return stat_ev_ctx_push_fmt(words[0], "%0*d", (int)strtol(words[1], NULL, 10), 7), 2;
  if (strcmp(verb, "pop") == 0)
    return stat_ev_ctx_pop(words[0]), 1;
  if (strcmp(verb, "event") == 0)
    return stat_ev(words[0]), 1;
  if (strcmp(verb, "int") == 0)
    return stat_ev_int(words[0], (int)strtol(words[1], NULL, 10)), 2;
  if (strcmp(verb, "ull") == 0)
    return stat_ev_ull(words[0], strtoull(words[1], NULL, 10)), 2;
  if (strcmp(verb, "dbl") == 0)
    return stat_ev_dbl(words[0], strtod(words[1], NULL)), 2;
  if (strcmp(verb, "many") == 0) {
    for (long i = strtol(words[0], NULL, 10); i > 0; i--)
      stat_ev_int("many", (int)i);
    return 1;
  }
  if (strcmp(verb, "locale") == 0) {
    if (!setlocale(LC_ALL, words[0]))
      abort();
    return 1;
  }
  if (strcmp(verb, "run") == 0)
    return system(words[0]) ? abort(), 0 : 1;
  if (strcmp(verb, "end") == 0)
    stat_ev_end();
  else if (strcmp(verb, "kill") == 0)
    raise(SIGKILL);
  else if (strcmp(verb, "fork") != 0)
    abort();
  else if (fork() > 0)
    wait(NULL);
  return 0;
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++)
    i += act(argv[i], argv + i + 1);
  return 0;
}
