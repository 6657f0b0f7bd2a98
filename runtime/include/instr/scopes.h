/* Scopes. A *metric* is a rising number, such as the time. A *scope* measures it
   between an opening and a closing: *accumulated* is the whole difference, and
   *flat* leaves out the scopes nested inside.

       void parse(void) {
         INSTR_SCOPE(instr_time_metric(), "parse");
         ...
       }

   Each metric nests on its own, in each thread. A scope that is entered again while
   it is open counts once. All calls are thread-safe, keep errno and copy their strings. */
#ifndef INSTR_SCOPES_H
#define INSTR_SCOPES_H

#include <instr/linkage.h>
#include <stdint.h>

/* Lasts as long as the process. A NULL metric measures nothing. */
struct instr_metric;

/* Both run in the scope's own thread. The hook gets the differences of that one
   activation, as it closes. Scopes of the same metric within them are ignored. */
typedef uint64_t instr_metric_read(void *data);
typedef void instr_scope_hook(const char *scope, uint64_t accumulated, uint64_t flat, void *data);

/* One opening of a scope. */
struct instr_scope {
  struct instr_metric *metric_;
  uint64_t serial_;
};

/* clang-format off */
/* Nanoseconds by the clock that INSTR_CLOCK chooses, shared with the plugin's time=. */
INSTR_FUNCTION_(struct instr_metric *instr_time_metric(void), return 0)
/* Bytes that this thread has requested, in a program built with memory=. */
INSTR_FUNCTION_(struct instr_metric *instr_memory_metric(void), return 0)

/* `hook` may be NULL. Defining a name again replaces its functions and data. A
   library that defines a metric must close its scopes before it is unloaded. For a
   31st name, or "time" or "memory", it says so on stderr and returns NULL. */
INSTR_FUNCTION_(struct instr_metric *instr_metric_define(const char *name, const char *unit,
                    instr_metric_read *read, instr_scope_hook *hook, void *data),
                return ((void)name, (void)unit, (void)read, (void)hook, (void)data, (struct instr_metric *)0))

INSTR_FUNCTION_(uint64_t __instr_scope_open(struct instr_metric *metric, const char *name, const void *frame),
                return ((void)metric, (void)name, (void)frame, 0))

/* Closes any that are still open inside it too. Closing twice does nothing. */
INSTR_FUNCTION_(void instr_scope_close(const struct instr_scope *scope), (void)scope)
/* clang-format on */

INSTR_INLINE_ struct instr_scope __instr_scope_make(struct instr_metric *metric, const char *name,
                                                    const void *frame) {
  struct instr_scope scope;
  scope.metric_ = metric;
  scope.serial_ = __instr_scope_open(metric, name, frame);
  return scope;
}

/* It may be closed in another function of the same thread, but ends at the latest with
   the scope around it, which may be a timed function. */
INSTR_INLINE_ struct instr_scope instr_scope_open(struct instr_metric *metric, const char *name) {
  return __instr_scope_make(metric, name, 0);
}

/* A declaration. Its scope lasts to the end of the block, however that is left. */
#define INSTR_SCOPE(metric, name) INSTR_SCOPE_NUMBERED_(metric, name, __COUNTER__)
#define INSTR_SCOPE_NUMBERED_(metric, name, number) INSTR_SCOPE_NAMED_(metric, name, number)
#define INSTR_SCOPE_NAMED_(metric, name, number)                                                   \
  __attribute__((__cleanup__(instr_scope_close), __unused__))                                      \
  const struct instr_scope instr_scope_##number##_ =                                               \
      __instr_scope_make(metric, name, __builtin_dwarf_cfa())

#endif
