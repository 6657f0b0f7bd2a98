/* Learns which function the target of a call through a pointer is (abi.h). */
#include "os/executable.h"
#include "os/system.h"
#include "process/module.h"

static bool is_in_open_module(uintptr_t first, uintptr_t last) {
  const struct module *module = __atomic_load_n(&process->present_modules, __ATOMIC_ACQUIRE);
  while (module && !(first >= module->image_start && last < module->image_end))
    module = module->next_present;
  return module;
}

/* A module's code may run before it opens and after it closes. Any other address may be anything.
 */
static struct identity identify(uintptr_t target) {
  struct abi_nameplate plate = {0};
  const char *place = (const char *)(target - sizeof plate);
  bool is_known = target > sizeof plate && is_in_open_module(target - sizeof plate, target);
  if (is_known || (!may_be_sandboxed() && is_readable(place) && is_readable((char *)target - 1)))
    __builtin_memcpy(&plate, place, sizeof plate);
  if (plate.mark == ABI_NAMEPLATE_MARK)
    return (struct identity){TARGET_IN_USE | plate.key, is_known};
  const char *symbol = import_with_address(target);
  return (struct identity){
      TARGET_IN_USE | (symbol ? TARGET_BY_SYMBOL | key_number(symbol, "", 0) : 0), true};
}

void count_new_target(struct abi_module *abi, intptr_t unused, uint64_t *slot, uintptr_t target) {
  (void)unused;
  struct own_slot own = find_own_slot(abi, slot);
  if (own.block && own.block != module_of(abi)->blocks.discarded && !hooks_are_off() && target)
    targets_count(slot, *(const uint64_t *)own.next, target, identify(target));
}
