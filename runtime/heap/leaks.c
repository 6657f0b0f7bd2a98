/* Finds the blocks that nothing points to. Any word that looks like a pointer into a block keeps
   that block, so a leak may be missed, but a block that the program can reach is no leak.

   The search starts from the variables of each module, each thread's registers, live stack and TLS,
   and the pages that the program has mapped itself. */
#include "heap/preloaded.h"

#include "os/system.h"
#include "shared/base/assertion.h"
#include "shared/base/table.h"

#include <gnu/libc-version.h>
#include <link.h>
#include <sys/mman.h>

enum {
  THREAD_HEADER = 4096,    /* glibc's data about a thread is within this of its thread pointer */
  SPARE_TLS = 4096,        /* that glibc keeps for libraries that are loaded later */
  LARGEST_STACK = 1 << 30, /* a stack pointer that is further from the top is on another stack */
  USUAL_STACK = 8 << 20,
  /* Of a larger mapping, the pieces that were never used are passed over. */
  LARGE_MAPPING = 256 << 20,
  PIECE = 16 << 20,
  MOST_TRIES = 50,
};

extern void *__libc_stack_end;

enum mark { UNREACHED, REACHED, REACHED_FROM_LEAK };

struct marked_block {
  struct block block;
  enum mark mark;
};

struct scan {
  const struct ending *ending;
  bool judges_inherited;
  record_id ending_stack;
  struct stopped_thread own;
  const void *libc;
  bool is_in_fork;
  bool has_moving_block;

  struct marked_block *blocks;
  size_t size;                  /* of the mapping that has that list and the next two */
  struct marked_block **sorted; /* by address */
  struct marked_block **waiting;
  size_t count, room, waiting_count;
  enum mark mark; /* that blocks get as they are reached */
  const struct marked_block *leak;
  long leaks;
};

/* Blocks */

static void count_block(struct block block, void *context) {
  (void)block;
  ((struct scan *)context)->room++;
}

static void add_block(struct block block, void *context) {
  struct scan *scan = context;
  ASSERT(scan->count < scan->room);
  scan->blocks[scan->count].block = block;
  scan->sorted[scan->count] = &scan->blocks[scan->count];
  scan->count++;
  scan->has_moving_block |= block.state == BLOCK_MOVING && !block.is_inherited;
}

static int address_order(const void *left, const void *right) {
  return COMPARE_NUMBERS(((const struct block *)left)->start, ((const struct block *)right)->start);
}

static struct marked_block *block_at(const struct scan *scan, uintptr_t address, bool is_libcs) {
  size_t low = 0;
  size_t high = scan->count;
  if (!high || address < scan->sorted[0]->block.start)
    return NULL;
  while (high - low > 1) {
    size_t middle = low + (high - low) / 2;
    *(scan->sorted[middle]->block.start <= address ? &low : &high) = middle;
  }
  const struct block *block = &scan->sorted[low]->block;
  size_t offset = address - block->start;
  /* libc's lists point at the header of a free chunk, which overlaps the block before it. */
  if (is_libcs && offset && offset % 16 == 0 && offset + sizeof(size_t) >= block->size)
    return NULL;
  /* `new T[0]` gives the end of a block that holds only the count. */
  bool is_empty_array = offset == sizeof(size_t) && block->size == offset;
  return offset < block->size || !offset || is_empty_array ? scan->sorted[low] : NULL;
}

/* Marking */

static void reach(struct scan *scan, struct marked_block *block) {
  if (block && block->mark == UNREACHED && block != scan->leak) {
    block->mark = scan->mark;
    scan->waiting[scan->waiting_count++] = block;
  }
}

static void scan_word(uintptr_t word, void *scan) { reach(scan, block_at(scan, word, false)); }

static void scan_words(struct scan *scan, const char *begin, const char *end, bool is_libcs) {
  const uintptr_t *word = (const uintptr_t *)(((uintptr_t)begin + 7) & -sizeof *word);
  for (; (const char *)(word + 1) <= end; word++)
    reach(scan, block_at(scan, *word, is_libcs));
}

/* Reading a page that was never written would take time and memory, and show only zeros. */
static const char *first_resident(const char *at, const char *end) {
  unsigned char pages[PIECE / SMALLEST_PAGE];
  while (end - at > LARGE_MAPPING && !((uintptr_t)at % PIECE)) {
    for (size_t i = 0; i < sizeof pages; i++)
      pages[i] = 0;
    if (SYSTEM(mincore, at, PIECE, pages) != 0)
      break;
    for (size_t i = 0; i < sizeof pages; i++)
      if (pages[i] & 1)
        return at;
    at += PIECE;
  }
  return at;
}

/* The program may have protected or unmapped any whole page. */
static void scan_pages(struct scan *scan, struct span bytes, bool is_libcs) {
  for (const char *at = bytes.begin, *end; at < bytes.end; at = end) {
    at = first_resident(at, bytes.end);
    end = (const char *)((uintptr_t)at | (SMALLEST_PAGE - 1)) + 1;
    end = end < bytes.end ? end : bytes.end;
    /* Our own lists point to every block. */
    if ((size_t)(at - (const char *)scan->blocks) >= scan->size && is_readable(at))
      scan_words(scan, at, end, is_libcs);
  }
}

static void scan_block(struct scan *scan, const struct block *block) {
  struct span bytes = {(const char *)block->start, (const char *)block->start + block->size};
  if (block->size >= SMALLEST_PAGE || block->state == BLOCK_MOVING)
    scan_pages(scan, bytes, false);
  else
    scan_words(scan, bytes.begin, bytes.end, false);
}

static void scan_waiting(struct scan *scan) {
  while (scan->waiting_count)
    scan_block(scan, &scan->waiting[--scan->waiting_count]->block);
}

/* glibc puts the stack of any thread but the first beneath its thread pointer, and a guard page
   beneath that. If the thread is on another stack, as in a coroutine, all of its own may be in use.
 */
static void scan_stack(struct scan *scan, const struct stopped_thread *thread) {
  const char *top =
      thread->thread_pointer == first_thread_pointer() ? __libc_stack_end : thread->thread_pointer;
  size_t depth = (size_t)(top - thread->stack);
  size_t most = depth <= LARGEST_STACK ? depth : USUAL_STACK;
  size_t size = 0;
  while (size < most &&
         is_readable(top - (size + SMALLEST_PAGE < most ? size + SMALLEST_PAGE : most)))
    size = size + SMALLEST_PAGE < most ? size + SMALLEST_PAGE : most;
  scan_pages(scan, (struct span){top - size, top}, false);
  struct marked_block *other_stack = block_at(scan, (uintptr_t)thread->stack, false);
  reach(scan, other_stack);
  /* That may be the tracer's stack, where the program's registers have been saved. */
  for (size_t done = 0; size != depth && !other_stack && done < SPARE_STACK_SIZE &&
                        is_readable(thread->stack + done);
       done += SMALLEST_PAGE)
    scan_pages(scan, (struct span){thread->stack + done, thread->stack + done + SMALLEST_PAGE},
               false);
}

static size_t static_tls_size = SPARE_TLS;

static void add_tls(struct span bytes, size_t alignment, void *unused) {
  (void)unused;
  static_tls_size += span_length(bytes) + alignment;
}

void measure_static_tls(void) { visit_segments(PT_TLS, add_tls, NULL); }

/* Any other TLS is in blocks of the loader's. */
static void scan_thread(struct scan *scan, const struct stopped_thread *thread) {
  scan_words(scan, (const char *)thread->registers,
             (const char *)(thread->registers + REGISTER_WORDS), false);
  scan_stack(scan, thread);
  bool is_tls_above = tls_offset_of_executable(1, 1) > 0;
  scan_pages(
      scan,
      (struct span){thread->thread_pointer - (is_tls_above ? THREAD_HEADER : static_tls_size),
                    thread->thread_pointer + (is_tls_above ? static_tls_size : THREAD_HEADER)},
      false);
}

static void scan_segment(struct span bytes, size_t alignment, void *scan) {
  (void)alignment;
  scan_pages(scan, bytes, loaded_file_of(bytes.begin) == ((struct scan *)scan)->libc);
}

static bool is_same_place(struct frame_record a, struct frame_record b) {
  return a.module == b.module && a.address == b.address;
}

/* Whether two stacks have the same frames from these on, as far as both go. */
static bool end_alike(const struct stack_record *a, size_t i, const struct stack_record *b,
                      size_t j) {
  while (i < a->depth && j < b->depth && is_same_place(a->frames[i], b->frames[j]))
    i++, j++;
  return i == a->depth || j == b->depth;
}

/* In `a = make(); b = make(); if (!a) exit(1);` the optimiser need not keep b anywhere, though the
   source has not lost it. So one of the last blocks is no leak if the function that made both its
   call and the failed one is still running. That is so if the frame of its caller is on the ending
   stack. */
static bool is_held_in_source(const struct scan *scan, const struct block *block) {
  const struct tracer *tracer = probe_tracer();
  if (block->state != BLOCK_LATE || !block->stack || !is_among_last_stacks(block->stack) ||
      !scan->ending_stack)
    return false;
  const struct stack_record *own = record_with(tracer, block->stack);
  const struct stack_record *failed = record_with(tracer, failed_stack());
  const struct stack_record *ending = record_with(tracer, scan->ending_stack);
  for (size_t i = 1; i < own->depth; i++)
    for (size_t j = 1; j < failed->depth; j++) {
      if (!end_alike(own, i, failed, j))
        continue;
      for (size_t k = 0; k < ending->depth; k++)
        if (is_same_place(ending->frames[k], own->frames[i]))
          return true;
      return false;
    }
  return false;
}

static bool needs_pointer(const struct scan *scan, const struct block *block) {
  return (block->state == BLOCK_LIVE || block->state == BLOCK_LATE) &&
         (!block->is_inherited || scan->judges_inherited) && !is_held_in_source(scan, block);
}

static bool scan_roots(struct scan *scan, const struct stopped_thread *others, size_t count) {
  scan->mark = REACHED;
  if (!visit_segments(PT_LOAD, scan_segment, scan))
    return false;
  size_t mapping_count;
  const struct span *mappings = own_mappings(&mapping_count);
  for (size_t i = 0; i < mapping_count; i++)
    scan_pages(scan, mappings[i], false);
  scan_words(scan, scan->ending->registers.begin, scan->ending->registers.end, false);
  scan->own.stack = visit_young_frames(scan->ending, scan_word, scan);
  scan_thread(scan, &scan->own);
  for (size_t i = 0; i < count; i++)
    scan_thread(scan, &others[i]);
  /* The arguments and the environment, which a program may point at blocks. */
  const long *start = __libc_stack_end;
  const long *end = start + start[0] + 2;
  while (*end)
    end++;
  scan_words(scan, (const char *)start, (const char *)end, false);
  for (struct marked_block *each = scan->blocks; each < scan->blocks + scan->count; each++)
    if (!needs_pointer(scan, &each->block))
      reach(scan, each);
  scan_waiting(scan);
  return true;
}

/* Of a ring of leaked blocks, the first stays unreached, and so stands for the others. */
static void note_leaks(struct scan *scan) {
  struct tracer *tracer = probe_tracer();
  scan->mark = REACHED_FROM_LEAK;
  for (size_t i = 0; i < scan->count; i++)
    if (scan->sorted[i]->mark == UNREACHED) {
      scan->leak = scan->sorted[i];
      scan_block(scan, &scan->leak->block);
      scan_waiting(scan);
    }
  uint32_t check = ++tracer->process->leak_checks;
  scan->leaks = 0;
  for (const struct marked_block *each = scan->blocks; each < scan->blocks + scan->count; each++) {
    struct note_record *note =
        each->mark == REACHED
            ? NULL
            : tracer_shared_note(tracer, each->mark == UNREACHED ? NOTE_LEAK : NOTE_INDIRECT_LEAK,
                                 each->block.stack, check);
    scan->leaks += each->mark != REACHED;
    if (note) {
      note->number += (int64_t)each->block.size;
      int64_t limit = hit_limit_of(&each->block);
      note->extra = !note->count++ || limit < note->extra ? limit : note->extra;
    }
  }
}

/* Returns whether that has settled it. Without the inherited blocks, which may point to any other,
   it does so only if there is no leak. */
static bool scan_blocks(struct scan *scan, bool inherited_too, const struct stopped_thread *others,
                        size_t count) {
  scan->room = scan->count = 0;
  blocks_visit(inherited_too, count_block, scan);
  scan->size = (scan->room + 1) * (sizeof *scan->blocks + 2 * sizeof(void *));
  if (!(scan->blocks = map_private(scan->size)))
    return true;
  scan->sorted = (struct marked_block **)(scan->blocks + scan->room);
  scan->waiting = scan->sorted + scan->room;
  blocks_visit(inherited_too, add_block, scan);
  sort_rows((void **)scan->sorted, scan->count, address_order);
  bool is_settled = scan->has_moving_block || !scan_roots(scan, others, count);
  size_t reached = 0;
  for (size_t i = 0; i < scan->count; i++)
    reached += scan->blocks[i].mark == REACHED;
  if (!is_settled && (is_settled = inherited_too || reached == scan->count))
    note_leaks(scan);
  SYSTEM(munmap, scan->blocks, scan->size);
  return is_settled;
}

/* A parent with a large heap may fork many children, each of which holds a few blocks of its own.
 */
static void scan_all(const struct stopped_thread *others, size_t count, void *context) {
  struct scan *scan = context;
  if (scan->judges_inherited || !scan->is_in_fork || !scan_blocks(scan, false, others, count))
    scan_blocks(scan, true, others, count);
}

static void check(void *context) {
  struct scan *scan = context;
  find_young_frames();
  for (int tries = 0; tries < MOST_TRIES; tries++) {
    scan->has_moving_block = false;
    if (!with_threads_stopped(scan_all, scan) || !scan->has_moving_block)
      return;
    sleep_briefly();
  }
}

long check_for_leaks(const struct ending *ending, bool judges_inherited) {
  struct scan *scan = map_private(sizeof *scan);
  if (!scan)
    return -1;
  scan->ending = ending;
  scan->judges_inherited = judges_inherited;
  scan->ending_stack =
      failed_stack()
          ? tracer_record_stack(probe_tracer(),
                                (struct call_site){.address = __builtin_return_address(0)},
                                MOST_FRAMES)
                .record
          : 0;

  scan->own.thread_pointer = thread_pointer();
  scan->libc = loaded_file_of(gnu_get_libc_version());
  scan->is_in_fork = probe_tracer()->process->lineage;
  scan->leaks = -1;
  tracer_run_apart(probe_tracer(), check, scan);
  long leaks = scan->leaks;
  SYSTEM(munmap, scan, sizeof *scan);
  return leaks;
}
