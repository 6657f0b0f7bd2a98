/* Binds the sites of the plugin's scopes, and obeys INSTR_TIME in doing so. */
#include "os/enclosing_run.h"
#include "process/module.h"
#include "scopes/scopes.h"
#include "shared/spec/near_names.h"

static bool lists_auto(const struct pattern *pattern) {
  const struct alternative *each = pattern->alternatives;
  while (each && !span_is_word(span_of(each->expression), "auto"))
    each = each->next;
  return each;
}

static void add_item(struct timer_choice *choice, struct span item, const char *list) {
  if (span_is_word(item, "auto")) {
    choice->is_automatic = true;
    return;
  }
  choice->only_chosen = true;
  if (span_is_word(item, "none"))
    return;
  struct chosen_timer *chosen = permanent_allocate(sizeof *chosen);
  struct parse_error error;
  if (!pattern_parse(&chosen->pattern, item, permanent_arena(), &error)) {
    WARN("INSTR_TIME=", list, " has a bad pattern, which times nothing: ", error.message);
    return;
  }
  choice->is_automatic |= lists_auto(&chosen->pattern);
  chosen->next = choice->chosen;
  choice->chosen = chosen;
}

void choice_read(bool is_first) {
  const char *list = is_first ? run_setting("INSTR_TIME") : NULL;
  if (!list)
    return;
  ignore_program_calls();
  struct span rest = span_of(list);
  for (struct span item; span_next_item(&rest, &item);)
    add_item(&scopes->choice, item, list);
  notice_program_calls();
}

static bool is_chosen(const struct record *timer) {
  if (!scopes->choice.chosen)
    return !scopes->choice.only_chosen;
  ignore_program_calls();
  const struct chosen_timer *chosen = scopes->choice.chosen;
  while (chosen && !pattern_matches_record(&chosen->pattern, timer))
    chosen = chosen->next;
  notice_program_calls();
  return chosen;
}

static struct record record_of(const struct abi_scope *site) {
  struct record record;
  const char *text = follow(&site->record);
  record_next(&(struct span){text, text + INT32_MAX}, &record);
  return record;
}

/* A short function has one copy of its code for each state. If its first call took the other copy,
   its callees would see two return addresses for one call in the source. */
void choice_apply(struct module *module) {
  struct span sites =
      scopes->choice.only_chosen ? section_of(&module->abi->scopes) : (struct span){0};
  for (struct abi_scope *site = (void *)sites.begin; site != (void *)sites.end; site++) {
    struct record record = record_of(site);
    if (record_kind(&record) == RECORD_TIMER && !is_chosen(&record))
      site->number = ABI_SCOPE_ASLEEP;
  }
}

void site_bind(struct abi_scope *site) {
  struct record record = record_of(site);
  bool is_timer = record_kind(&record) == RECORD_TIMER;
  runtime_enter();
  uint32_t number =
      is_timer && !is_chosen(&record)
          ? ABI_SCOPE_ASLEEP
          : scope_number(record.fields[RECORD_NAME], record.fields[RECORD_SYMBOL],
                         record.fields[RECORD_FILE], record_number(&record, RECORD_LINE));
  site->number_awake = is_timer ? number : 0;
  if (site->number_awake)
    site_update(site);
  else
    __atomic_store_n(&site->number, number, __ATOMIC_RELEASE);
  runtime_leave();
}

/* Returns whether some timer matches. If none does, `near` has the timers with the nearest names.
 */
static bool finds_timer(const struct pattern *pattern, struct near_names *near) {
  for (const struct module *module = process->modules; module; module = module->next) {
    struct span rest = module->names.records;
    for (struct record record; record_next(&rest, &record);) {
      const char *name = record.fields[RECORD_NAME];
      if (record_kind(&record) != RECORD_TIMER)
        continue;
      if (pattern_matches_record(pattern, &record))
        return true;
      near_names_add(near, name, name_distance(pattern, name));
    }
  }
  return false;
}

static void warn_if_unmatched(const struct pattern *pattern) {
  struct near_names near = {0};
  ignore_program_calls();
  bool is_found = finds_timer(pattern, &near);
  notice_program_calls();
  if (is_found)
    return;
  char buffer[400];
  struct sink offer = sink_into(buffer, sizeof buffer);
  write_near_names(&offer, &near);
  const char *advice = advice_on_unmatched(pattern);
  WARN(
      "INSTR_TIME: '", pattern->text, "' matches no timed function in ", process->program, "; ",
      advice ? advice : "check the name, and that it was compiled with time=", sink_string(&offer));
}

void choice_check(void) {
  for (const struct chosen_timer *each = scopes->choice.chosen; each && !process->forked;
       each = each->next)
    warn_if_unmatched(&each->pattern);
}
