#include "profile/reader.h"

#include "profile/read_parts.h"

#include <string.h>

const char profile_is_truncated[] = "the file is truncated";

const char *profile_read_chunks(struct snapshot *snapshot, const struct profile_header *header,
                                void **chunks, size_t count) {
  const char *problem = profile_read_measures(NULL, header, chunks, count);
  problem = problem ? problem : profile_read_counts(NULL, header, chunks, count);
  problem = problem ? problem : profile_read_counts(snapshot, header, chunks, count);
  return problem ? problem : profile_read_measures(snapshot, header, chunks, count);
}

static const char *check_header(const struct profile_header *header, size_t size) {
  if (size == 0)
    return "the file is truncated: it is empty";
  size_t magic_size = size < sizeof header->magic ? size : sizeof header->magic;
  if (memcmp(header->magic, PROFILE_MAGIC, magic_size) != 0)
    return "the file is corrupt, or is not instr data: it starts with the wrong bytes";
  if (size >= offsetof(struct profile_header, pid) && header->version > PROFILE_VERSION)
    return "the file has a newer format version than this instr reads";
  if (size < PROFILE_ALIGNMENT)
    return profile_is_truncated;
  if (header->checksum != header_checksum(header) || header->program[PROFILE_NAME_SIZE - 1] ||
      header->host[PROFILE_NAME_SIZE - 1] || header->started > INT64_MAX ||
      header->flags > (PROFILE_FINISHED | PROFILE_INCOMPLETE))
    return "the file is corrupt: its header is damaged";
  return NULL;
}

static size_t align_chunk(size_t size) {
  return (size + PROFILE_ALIGNMENT - 1) / PROFILE_ALIGNMENT * PROFILE_ALIGNMENT;
}

static size_t find_chunks(const char *bytes, size_t size, void **chunks) {
  size_t count = 0;
  size -= size % PROFILE_ALIGNMENT;
  for (size_t offset = PROFILE_ALIGNMENT; offset < size;) {
    const struct chunk *chunk = (const void *)(bytes + offset);
    bool valid = chunk->kind >= CHUNK_MODULE && chunk->kind <= CHUNK_TREE &&
                 chunk->payload_size <= size - offset - sizeof *chunk &&
                 chunk->checksum == chunk_checksum(chunk);
    if (valid)
      chunks[count++] = (void *)chunk;
    offset += valid ? align_chunk(sizeof *chunk + chunk->payload_size) : PROFILE_ALIGNMENT;
  }
  return count;
}

const char *profile_read_file(struct snapshot *snapshot, const void *bytes, size_t size) {
  const struct profile_header *header = bytes;
  const char *problem = check_header(header, size);
  if (problem)
    return problem;
  uint64_t expected = atomic_load(&header->completed_chunks);
  struct arena scratch = {0};
  void **chunks = arena_allocate(&scratch, size / PROFILE_ALIGNMENT * sizeof *chunks);
  if (!chunks)
    return OUT_OF_MEMORY;
  /* Beyond that there may be much spare room. */
  uint64_t used = header->reserved_size;
  size_t count = find_chunks(bytes, used < size ? used : size, chunks);
  if (count >= expected)
    problem = profile_read_chunks(snapshot, header, chunks, count);
  else if (size < header->reserved_size)
    problem = profile_is_truncated;
  else
    problem = "the file is corrupt: a part of it fails its checksum";
  arena_free(&scratch);
  return problem;
}
