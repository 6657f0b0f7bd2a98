// Compares instr's regular expressions with glibc's, on seeded random expressions and texts.
// Prints how many were valid, and how many of their texts matched.
#include "shared/spec/regex.h"

#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PICK(list) (list)[rand_r(&seed) % (sizeof(list) / sizeof *(list))]

static unsigned seed = 1;

static void join_random(char *out, size_t size, const char *const *parts, size_t count, int most) {
  *out = '\0';
  for (int left = rand_r(&seed) % most; left > 0; left--)
    snprintf(out + strlen(out), size - strlen(out), "%s", parts[rand_r(&seed) % count]);
}

static int differ(const char *expression, const char *what) {
  printf("%s: %s\n", expression, what);
  return EXIT_FAILURE;
}

int main(void) {
  static const char *const pieces[] = {
      "a",           "a",       "b",       "b",    "_",     " ",     ".",   "*",     "+",
      "?",           "|",       "(",       ")",    "(a|b)", "(ab*)", "{2}", "{1,2}", "{,1}",
      "{2,}",        "{",       "}",       "[ab]", "[^a]",  "[",     "]",   "-",     "[a-c]",
      "[[:alpha:]]", "[[.a.]]", "[[=b=]]", "\\w",  "\\W",   "\\s",   "\\.", "\\"};
  static const char *const anchors[] = {"", "", "", "", "^", "$", "\\b", "\\<", "\\>"};
  // Back references, and loops that must forget the positions that they have reached.
  static const char *const rare[] = {"(a|b)\\1",      "(.*)_\\1",    "(.)(.)\\2(\\1|_)+",
                                     "((a*b?){2}_)*", "((.+){3}b)+", "((a+|b){1,2}.)*"};
  static const char *const letters[] = {"a", "a", "b", "b", "_", " ", "-", "]", "."};
  long valid = 0;
  long matches = 0;
  for (int turn = 0; turn < 40000; turn++) {
    char body[128];
    char expression[160];
    join_random(body, sizeof body, pieces, sizeof pieces / sizeof *pieces, 7);
    // glibc misjudges anchors within repeats, so they come only at the ends.
    const char *start = PICK(anchors);
    snprintf(expression, sizeof expression, "%s%s%s", start, turn % 100 ? body : PICK(rare),
             PICK(anchors));
    regex_t oracle;
    const char *problem = regex_problem(expression);
    if (problem && strstr(problem, "too "))
      continue;
    if ((regcomp(&oracle, expression, REG_EXTENDED) != 0) != !!problem)
      return differ(expression, problem ? problem : "is taken");
    for (int i = 0; !problem && i < 10; i++) {
      char text[160];
      regmatch_t found;
      join_random(text, sizeof text, letters, sizeof letters / sizeof *letters, i ? 7 : 150);
      bool in_part = regexec(&oracle, text, 1, &found, 0) == 0;
      bool whole = in_part && found.rm_so == 0 && !text[found.rm_eo];
      if (regex_matches(expression, text, false) != in_part ||
          regex_matches(expression, text, true) != whole)
        return differ(expression, text);
      matches += whole;
    }
    valid += !problem;
    if (!problem)
      regfree(&oracle);
  }
  printf("%ld %ld\n", valid, matches);
  return 0;
}
