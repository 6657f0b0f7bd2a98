#include "shared/rows/reader.h"

#include "abi/heap.h"
#include "shared/rows/compact.h"
#include "shared/rows/reading.h"

#include <string.h>

const char profile_is_truncated[] = "the file is truncated";

static bool is_known(const struct chunk *chunk) { return chunk->kind <= LAST_CHUNK_KIND; }

/* Ledgers have the lowest number, so the names that trees need are read first. */
static int chunk_order(const void *left, const void *right) {
  const struct chunk *a = left;
  const struct chunk *b = right;
  int order = COMPARE_NUMBERS(a->module, b->module);
  return order ? order : COMPARE_NUMBERS(a->kind, b->kind);
}

static const char *read_sorted(struct reading *reading, const struct chunk *const *chunks,
                               size_t count) {
  const char *problem = NULL;
  for (size_t first = 0, end = 0; !problem && first < count; first = end) {
    const struct chunk *chunk = chunks[end++];
    if (!is_known(chunk)) {
      pass_over(reading, "chunk", chunk->kind);
    } else if (chunk->kind == CHUNK_LEDGER) {
      problem = read_ledger(reading, chunk);
    } else if (chunk->kind == CHUNK_TARGETS) {
      read_targets(reading, chunk);
    } else if (chunk->kind == CHUNK_CONTEXTS) {
      problem = read_contexts(reading, chunk);
    } else {
      while (end < count && chunks[end]->module == chunk->module &&
             chunks[end]->kind < CHUNK_TARGETS)
        end++;
      problem = (is_tree(chunk) ? read_tree : read_module)(reading, chunks + first, end - first);
    }
  }
  if (!problem && reading->tallies.count)
    read_edges(reading);
  if (!problem && reading->has_sleepers)
    read_sleepers(reading);
  if (reading->snapshot)
    reading->snapshot->arena.failed |= reading->scratch.failed;
  arena_free(&reading->scratch);
  return problem;
}

static const char *describe_heap_gap(uint32_t gap) {
  static const char *const reasons[HEAP_GAP_COUNT] = {
      [HEAP_NO_GAP] = "",
      [HEAP_STATIC] = "the program is static, so only allocators called by name count",
      [HEAP_NOT_LINKED] = ("only allocators called by name count; link the executable with "
                           "instr-gcc and memory=, and with no sanitizer or other allocator"),
      [HEAP_OTHER_MALLOC] = "another malloc comes first, so only allocators called by name count",
      [HEAP_OTHER_NEW] = "operator new has been replaced, and counts only where it calls malloc",
      [HEAP_LOADED_APART] = "what a library allocates after dlmopen or RTLD_DEEPBIND is not seen",
      [HEAP_NO_ROOM] = "there was no memory to keep the sizes of all blocks, so the peak is low"};
  return gap < HEAP_GAP_COUNT ? reasons[gap] : "a later release of instr knows why";
}

static void add_process(struct snapshot *snapshot, const struct profile_header *header,
                        uint64_t flags, enum process_state seen) {
  uint32_t ending = flags & PROFILE_FINISHED ? END_UNSEEN : header->ending;
  char messages[sizeof header->log.text] = {0};
  memcpy(messages, header->log.text, sizeof messages - 1);
  struct process_row row = {
      .program = header->program,
      .host = header->host,
      .test = header->test,
      .messages = messages,
      .pid = header->pid,
      .started = header->started,
      .elapsed = add_counts(0, header->elapsed),
      .memory_partial = describe_heap_gap(header->heap_gap),
      .heap_peak = add_counts(0, header->heap_peak),
      .heap_total = add_counts(0, header->heap_total),
      .origin = header->origin <= STARTED_BY_FORK ? header->origin : STARTED_SOMEHOW,
      .ending = ending <= ENDED_BY_SIGNAL ? ending : END_UNSEEN,
      .state = seen,
      .exit_status = ending == ENDED_BY_EXIT_CALL ? header->exit_status & UINT8_MAX : 0,
      .heap_followed = header->heap_followed,
      .finished = flags & PROFILE_FINISHED,
      .complete = !(flags & PROFILE_INCOMPLETE),
  };
  settle_state(&row);
  snapshot_add(snapshot, &processes_kind, &row);
}

const char *profile_read_chunks(struct profile_reader *reader, struct snapshot *snapshot,
                                const struct profile_header *header, enum process_state seen,
                                void **chunks, size_t count) {
  sort_rows(chunks, count, chunk_order);
  const struct chunk *const *sorted = (const struct chunk *const *)chunks;
  uint64_t flags = header->flags;
  struct reading reading = {
      .reader = reader,
      .program = header->program,
      .pid = header->pid,
      .has_ended_well = flags & PROFILE_FINISHED || header->ending == ENDED_BY_EXEC ||
                        (header->ending == ENDED_BY_EXIT_CALL && !header->exit_status),
      .resets = header->resets,
      .suspicion = header->started | (flags & PROFILE_FINISHED ? 0 : UINT64_C(1) << 62)};
  /* A first pass only checks, so that a damaged file adds nothing. */
  struct reading check = reading;
  const char *problem = read_sorted(&check, sorted, count);
  if (problem)
    return problem;
  add_process(snapshot, header, flags, seen);
  reading.snapshot = snapshot;
  reading.has_edges = check.has_edges;
  return read_sorted(&reading, sorted, count);
}

static const char *check_header(const struct profile_header *header, size_t size) {
  if (size == 0)
    return "the file is truncated: it is empty, so counts were lost, as on a full disk";
  size_t magic_size = size < sizeof header->magic ? size : sizeof header->magic;
  if (memcmp(header->magic, PROFILE_MAGIC, magic_size) != 0)
    return "the file is corrupt, or is not instr data: it starts with the wrong bytes";
  if (size >= offsetof(struct profile_header, pid) && header->version > PROFILE_VERSION)
    return "the file has a newer format version than this instr reads";
  if (size < PROFILE_ALIGNMENT)
    return profile_is_truncated;
  if (header->checksum != header_checksum(header) || header->program[PROFILE_NAME_SIZE - 1] ||
      header->host[PROFILE_NAME_SIZE - 1] || header->started > INT64_MAX ||
      header->test[PROFILE_TEST_SIZE - 1] || header->flags > PROFILE_ALL_FLAGS)
    return "the file is corrupt: its header is damaged";
  return NULL;
}

static bool is_whole_chunk(const struct chunk *chunk, size_t room) {
  return room >= sizeof *chunk && chunk->kind && chunk->payload_size <= room - sizeof *chunk &&
         chunk->checksum == chunk_checksum(chunk);
}

const char *profile_read_names(struct profile_reader *reader, uint64_t key, const void *bytes,
                               size_t size) {
  const struct chunk *chunk = bytes;
  if (!is_whole_chunk(chunk, size) || chunk->kind != CHUNK_NAMES ||
      chunk->payload_size <= sizeof(struct names_payload) || chunk->payload[0] != key)
    return "the file is truncated or corrupt";
  return learn_packed_names(reader, key, chunk);
}

/* Returns false if there is no memory. */
static bool list_chunk(struct chunk_list *list, const struct chunk *chunk, struct arena *arena) {
  /* The list doubles whenever its length reaches a power of two. */
  if (!(list->count & (list->count - 1))) {
    void **longer = arena_allocate(arena, (2 * list->count + 1) * sizeof *longer);
    for (size_t i = 0; longer && i < list->count; i++)
      longer[i] = list->chunks[i];
    if (!(list->chunks = longer))
      return false;
  }
  list->chunks[list->count++] = (void *)chunk;
  return true;
}

static bool list_contents(struct chunk_list *list, const struct chunk *chunk, struct arena *arena) {
  if (chunk->kind != CHUNK_BUNDLE)
    return list_chunk(list, chunk, arena);
  for (struct span rest = payload_bytes(chunk); (chunk = take_bundled_chunk(&rest));)
    if (!list_chunk(list, chunk, arena))
      return false;
  return true;
}

const char *profile_list_chunks(struct chunk_list *list, const void *bytes, size_t size,
                                struct arena *arena) {
  const struct profile_header *header = bytes;
  const char *problem = check_header(header, size);
  if (problem)
    return problem;
  *list = (struct chunk_list){0};
  uint64_t expected = atomic_load(&header->completed_chunks);
  /* The file may be much longer than the part that is in use. */
  uint64_t used = header->reserved_size;
  size_t end = (used < size ? used : size) & -(size_t)PROFILE_ALIGNMENT;
  size_t found = 0;
  for (size_t offset = PROFILE_ALIGNMENT; offset < end;) {
    const struct chunk *chunk = (const void *)((const char *)bytes + offset);
    bool is_whole = is_whole_chunk(chunk, end - offset);
    if (is_whole && !list_contents(list, chunk, arena))
      return OUT_OF_MEMORY;
    found += is_whole;
    offset += is_whole ? chunk_span(chunk, PROFILE_ALIGNMENT) : PROFILE_ALIGNMENT;
  }
  return found >= expected              ? NULL
         : size < header->reserved_size ? profile_is_truncated
                                        : "the file is corrupt: a part of it fails its checksum";
}

const char *profile_read_file(struct profile_reader *reader, struct snapshot *snapshot,
                              const void *bytes, size_t size) {
  /* A suite may have hundreds of programs. Their files come in the order of their names, so little
     is read twice. */
  enum { MOST_KNOWN_SIZE = 32 << 20 };
  if (reader->known_size > MOST_KNOWN_SIZE + reader->largest_need)
    profile_reader_clear(reader);
  /* This comes first, or a process that finished meanwhile would seem to have died. */
  enum process_state seen =
      reader->probe && !check_header(bytes, size) ? reader->probe(bytes) : STATE_UNKNOWN;
  struct arena scratch = {0};
  struct chunk_list list;
  size_t known_before = reader->known_size;
  const char *problem = profile_list_chunks(&list, bytes, size, &scratch);
  if (!problem)
    problem = profile_read_chunks(reader, snapshot, bytes, seen, list.chunks, list.count);
  if (reader->known_size - known_before > reader->largest_need)
    reader->largest_need = reader->known_size - known_before;
  arena_free(&scratch);
  return problem;
}
