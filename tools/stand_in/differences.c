#include "differences.h"

#include "base/cli.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* Each of these lists has a space after each of its globs. */
#define FAST_MATH                                                                                  \
  "-Ofast -ffast-math -funsafe-math-optimizations -ffinite-math-only -fassociative-math "          \
  "-freciprocal-math -fno-signed-zeros -fno-trapping-math -fno-math-errno -fcx-limited-range "     \
  "-fcx-fortran-rules -fno-protect-parens "

/* A flag that makes GCC more careful, such as -fwrapv, is not here: the program may rely on it. */
static const char optimising_flags[] = FAST_MATH
    "-O* -D_FORTIFY_SOURCE* -flto* -ffat-lto-objects -fwhole-program -fomit-frame-pointer "
    "-fstrict-aliasing -fstrict-overflow -fstrict-enums -ffinite-loops -fallow-store-data-races "
    "-fmerge-all-constants -fmerge-constants -fstack-arrays -ffrontend-optimize -ffp-contract=fast "
    "-ftree-* -fipa-* -finline-* -funroll-* -floop-* -fgraphite* -fgcse* -fsched* -fsel* "
    "-fmodulo-sched* -fdevirtualize* -fpeel-loops -fsplit-loops -funswitch-loops -ftracer -fweb "
    "-frename-registers -fprefetch-loop-arrays -fpredictive-commoning -fvect-cost-model* ";
static const char processor_flags[] = "-march=* -mcpu=* -mtune=* -mfpmath=* -mrecip* -mfma* -mavx* "
                                      "-msse* -mssse3 -mbmi* -mpopcnt -mlzcnt -mf16c ";
static const char default_processor_flags[] = "-march=x86-64 -mtune=generic ";

/* These say where things are, or come from the driver. They go with the compiler or the folder. */
static const char compile_plumbing[] =
    "[!-]* -quiet -version -M* -dump* -aux* -imultiarch* -imultilib* -iprefix* -cpp=* "
    "-fintrinsic-modules-path* -fpre-include=* -frandom-seed=* -fdiagnostics-* ";
static const char link_plumbing[] =
    "[!-]* -L* -plugin* -flto* -fno-lto -rpath* --rpath* -R* -T* -soname* -Map* --dependency-file* "
    "*version-script* --dynamic-list* -retain-symbols-file* ";
static const char path_options[] = "-I -J -iquote -isystem -idirafter -include -imacros ";

static bool matches_one_of(const char *text, const char *globs) {
  char glob[64];
  for (const char *end; (end = strchr(globs, ' ')); globs = end + 1) {
    snprintf(glob, sizeof glob, "%.*s", (int)(end - globs), globs);
    if (fnmatch(glob, text, 0) == 0)
      return true;
  }
  return false;
}

bool is_fast_math(const char *flag) { return is_among(flag, FAST_MATH); }

/* Reading a command */

struct flag {
  const char *text;   /* as the user would type it */
  const char *family; /* shared by flags of which the last wins; NULL for plumbing */
  struct words words;
  struct words anywhere; /* the same, for a command that runs in another folder */
};

struct flags {
  struct flag *items;
  size_t count;
};

static void insert_flag(struct flags *list, size_t at, struct flag flag) {
  list->items = make_room(list->items, list->count, sizeof flag);
  memmove(list->items + at + 1, list->items + at, (list->count++ - at) * sizeof flag);
  list->items[at] = flag;
}

static const char *up_to_value(const char *text) {
  return format_text("%.*s", (int)strcspn(text, "=("), text);
}

static const char *family_of(const char *text) {
  if (text[1] == 'O' || text[1] == 'g')
    return format_text("%.2s", text);
  if (text[1] == 'D' || text[1] == 'U')
    return format_text("-D%s", up_to_value(text + 2));
  if (has_prefix(text, "--param"))
    return up_to_value(text + strlen("--param="));
  if (matches_one_of(text, "-fsanitize=* -fplugin=* -f*-prefix-map=* -Werror=* "))
    return text;
  bool is_negative = strchr("fmW", text[1]) && has_prefix(text + 2, "no-");
  return up_to_value(is_negative ? format_text("%.2s%s", text, text + strlen("-fno-")) : text);
}

static const char *fast_math_of_driver(const struct command *command) {
  struct words driver = command_of_driver(command);
  for (size_t i = driver.count; i-- > 0;)
    if (is_among(driver.items[i], "-Ofast -ffast-math -funsafe-math-optimizations "))
      return driver.items[i];
  return "crtfastmath.o";
}

/* The driver turns some of its flags into start files and libraries. Those of two GCCs are in
   different folders, but they mean the same. */
static void read_link_flag(struct flag *flag, const struct command *command) {
  const char *name = basename(flag->text);
  if (flag->text[0] != '-' &&
      (matches_one_of(name, "crt*.o ?crt1.o ") || is_system_file(flag->text)))
    flag->family = flag->text = name;
  else if (!matches_one_of(flag->text, link_plumbing))
    flag->family = flag->text;
  if (strcmp(flag->text, "crtfastmath.o") == 0)
    flag->text = fast_math_of_driver(command);
}

static void read_compile_flag(struct flag *flag, const struct command *command) {
  const char **words = flag->words.items;
  if (flag->words.count == 2 && is_among(words[0], path_options)) {
    /* -include looks for its file along the search path, if it is not in the folder. */
    const char *path = command_path(command, words[1]);
    path = or_else(realpath(path, NULL), path);
    bool is_here = !is_among(words[0], "-include -imacros ") || *stamp_of(path);
    flag->anywhere = (struct words){0};
    words_add_all(&flag->anywhere, WORDS(words[0], is_here ? path : words[1]));
    flag->family = command_text(flag->anywhere);
    flag->text = format_text("%s%s%s", words[0], words[0][2] ? " " : "", flag->anywhere.items[1]);
  } else if (!matches_one_of(flag->text, compile_plumbing)) {
    flag->family = family_of(flag->text);
  }
}

static struct flags flags_of(const struct command *command) {
  struct words driver = command_of_driver(command);
  struct words all = command->arguments;
  struct flags flags = {0};
  for (size_t at = 0, count; at < all.count; at += count) {
    const char *word = all.items[at];
    count = 1 + (command_takes_value(command, word) && at + 1 < all.count);
    const char *text =
        count == 1 ? word : format_text("%s%s%s", word, word[2] ? " " : "", all.items[at + 1]);
    /* The driver spells -march=native out as a hundred flags. */
    if (has_prefix(word, "-march=") && words_have(driver, "-march=native") &&
        !words_have(driver, word)) {
      text = "-march=native";
      while (at + count < all.count && !words_have(driver, all.items[at + count]) &&
             matches_one_of(all.items[at + count], "-m* --param* l[12]-cache-* "))
        count++;
    }
    struct flag flag = {text, NULL, {all.items + at, count}, {all.items + at, count}};
    (command_runs(command, "collect2") ? read_link_flag : read_compile_flag)(&flag, command);
    insert_flag(&flags, flags.count, flag);
  }
  return flags;
}

/* The good build */

static struct command unoptimised(const struct command *bad, const struct plan *plan) {
  bool is_link = command_runs(bad, "collect2");
  struct command good = *bad;
  good.arguments = (struct words){0};
  struct flags flags = flags_of(bad);
  bool has_level = false;
  for (const struct flag *flag = flags.items; flag < flags.items + flags.count; flag++) {
    bool chooses_processor = plan->is_portable && matches_one_of(flag->text, processor_flags) &&
                             !is_among(flag->text, default_processor_flags);
    has_level |= has_prefix(flag->text, "-O");
    if (is_link ? !matches_one_of(flag->text, FAST_MATH "--icf* ")
                : !matches_one_of(flag->text, optimising_flags) && !chooses_processor)
      words_add_all(&good.arguments, flag->words);
  }
  if (is_link)
    return good;
  if (has_level)
    words_add(&good.arguments, plan->baseline);
  /* Some distributions' GCC fortifies whatever it optimises. */
  if (has_level && strcmp(plan->baseline, "-O0") != 0)
    words_add(&good.arguments, "-U_FORTIFY_SOURCE");
  words_add(&good.arguments, format_text(OVERRIDE_FLAG "%s", plan->baseline + 1));
  return good;
}

/* A source that is compiled twice is usually for a static and a shared library. */
const struct step *recorded_step(const struct command *bad, const char *unit) {
  size_t count;
  const struct step *steps = steps_read(workspace_path("good", hash_of_text(unit)), &count);
  const struct step *best = NULL;
  size_t fewest = SIZE_MAX;
  for (const struct step *step = steps; step < steps + count; step++) {
    struct command good = command_load(step->command);
    size_t distance = count == 1 ? 0 : differences_between(bad, &good).count;
    if (distance < fewest) {
      fewest = distance;
      best = step;
    }
  }
  return best;
}

/* A link's inputs are the bad build's in every trial, so it keeps that build's linker too. */
static bool have_other_compilers(const struct command *bad, const struct command *good) {
  return !command_runs(bad, "collect2") && strcmp(bad->program, good->program) != 0;
}

bool fits_bad_link(const struct command *bad, const struct command *good) {
  return !have_other_compilers(bad, good) || !command_has(good, "-flto");
}

struct command good_command(const struct command *bad, const char *unit, const struct plan *plan) {
  if (strcmp(plan->baseline, RECORDED) != 0)
    return unoptimised(bad, plan);
  const struct step *step = recorded_step(bad, unit);
  if (!step)
    return *bad;
  struct command good = command_load(step->command);
  if (fits_bad_link(bad, &good))
    return good;
  struct words arguments = {0};
  for (size_t i = 0; i < good.arguments.count; i++)
    if (!has_prefix(good.arguments.items[i], "-flto"))
      words_add(&arguments, good.arguments.items[i]);
  good.arguments = arguments;
  return good;
}

/* Comparing */

static struct words members_of(struct flags flags, const char *family) {
  struct words texts = {0};
  for (const struct flag *flag = flags.items; flag < flags.items + flags.count; flag++)
    if (flag->family && strcmp(flag->family, family) == 0)
      words_add(&texts, flag->text);
  return texts;
}

static const char *last_of(struct words words) {
  return words.count ? words.items[words.count - 1] : NULL;
}

void add_difference(struct differences *list, struct difference difference) {
  for (size_t i = 0; i < list->count; i++)
    if (strcmp(list->items[i].key, difference.key) == 0)
      return;
  list->items = make_room(list->items, list->count, sizeof difference);
  list->items[list->count++] = difference;
}

struct differences differences_between(const struct command *bad, const struct command *good) {
  struct differences list = {0};
  if (have_other_compilers(bad, good))
    add_difference(&list, (struct difference){DIFFERS_IN_COMPILER, "compiler",
                                              command_of_driver(bad).items[0],
                                              command_of_driver(good).items[0]});
  struct flags sides[] = {flags_of(bad), flags_of(good)};
  for (const struct flags *side = sides; side < sides + 2; side++) {
    for (const struct flag *flag = side->items; flag < side->items + side->count; flag++) {
      if (!flag->family)
        continue;
      struct words in_bad = members_of(sides[0], flag->family);
      struct words in_good = members_of(sides[1], flag->family);
      /* A path is its own family, however each build spells it. */
      bool is_path = flag->anywhere.items != flag->words.items;
      if (is_path ? in_bad.count && in_good.count : words_are_equal(in_bad, in_good))
        continue;
      add_difference(
          &list, (struct difference){
                     has_prefix(flag->text, OVERRIDE_FLAG) ? DIFFERS_IN_OWN_LEVEL : DIFFERS_IN_FLAG,
                     hash_of_text(flag->family), last_of(in_bad), last_of(in_good)});
    }
  }
  return list;
}

/* Mixing */

static bool is_taken(const struct flag *flag, struct words keys) {
  return flag->family && words_have(keys, hash_of_text(flag->family));
}

static size_t place_after(struct flags list, const struct flag *like, size_t from) {
  for (size_t i = from; i < list.count; i++)
    if (strcmp(list.items[i].text, like->text) == 0)
      return i + 1;
  return from;
}

/* `base`, but with the other command's flags of some families. Order matters among flags, so each
   goes behind the last one before it that the two commands share. */
static struct command mix(const struct command *base, const struct command *other,
                          struct words keys) {
  struct flags own = flags_of(base);
  struct flags others = flags_of(other);
  struct flags mixed = {0};
  for (size_t i = 0; i < own.count; i++)
    if (!is_taken(&own.items[i], keys))
      insert_flag(&mixed, mixed.count, own.items[i]);
  bool is_link = command_runs(base, "collect2");
  size_t at = 0;
  for (struct flag *flag = others.items; flag < others.items + others.count; flag++) {
    if (strcmp(base->folder, other->folder) != 0)
      flag->words = flag->anywhere;
    if (is_taken(flag, keys))
      insert_flag(&mixed, at++, *flag);
    else if (is_link && has_prefix(flag->text, "-L") && !place_after(mixed, flag, 0))
      insert_flag(&mixed, mixed.count, *flag);
    else if (flag->family)
      at = place_after(mixed, flag, at);
    /* The objects of two builds may have other names, and a library must stay behind them. */
    else if (is_link && flag->text[0] != '-')
      while (at < mixed.count && !mixed.items[at].family)
        at++;
  }
  struct command command = *base;
  command.arguments = (struct words){0};
  for (size_t i = 0; i < mixed.count; i++)
    words_add_all(&command.arguments, mixed.items[i].words);
  return command;
}

struct command planned_command(const struct command *bad, const char *unit,
                               const struct plan *plan) {
  if (!plan->baseline)
    return *bad;
  struct command good = good_command(bad, unit, plan);
  struct differences all = differences_between(bad, &good);
  struct words as_bad = {0};
  struct words as_good = {0};
  for (const struct difference *each = all.items; each < all.items + all.count; each++)
    words_add(words_have(plan->swaps, each->key) == plan->is_good ? &as_bad : &as_good, each->key);
  bool starts_from_good = !command_runs(bad, "collect2") &&
                          (words_have(as_good, "compiler") || (!as_bad.count && plan->is_good));
  return starts_from_good ? mix(&good, bad, as_bad)
         : as_good.count  ? mix(bad, &good, as_good)
                          : *bad;
}
