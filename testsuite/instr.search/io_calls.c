// usage: io_calls WAY FILE
// Uses a file in one way, and prints on stderr what each call has given. The tests compare those
// lines when instr fails a call with what they are when the kernel does.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static char report[4096];
static char block[10000];

static long tell(const char *call, long result, int has_failed, FILE *stream) {
  const char *error = has_failed ? strerrorname_np(errno) : "";
  size_t used = strlen(report);
  snprintf(report + used, sizeof report - used, "%s=%ld%s%s%s ", call, result, error,
           stream && ferror(stream) ? ",ferror" : "", stream && feof(stream) ? ",feof" : "");
  return result;
}

static long told(const char *call, long result) { return tell(call, result, result < 0, NULL); }

static void use_descriptor(const char *path) {
  int file = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
  if (told("open", file < 0 ? -1 : 0) < 0)
    return;
  told("write", write(file, block, 100));
  told("pwrite", pwrite(file, block, 10, 200));
  told("writev", writev(file, &(struct iovec){block, 30}, 1));
  told("fsync", fsync(file));
  told("fdatasync", fdatasync(file));
  told("lseek", lseek(file, 0, SEEK_SET));
  told("read", read(file, block, 20));
  told("pread", pread(file, block, 20, 5));
  told("readv", readv(file, &(struct iovec){block, 8}, 1));
  told("close", close(file));
  told("rename", rename(path, "moved"));
  told("unlink", unlink("moved"));
}

static void write_stream(const char *path, int is_buffered) {
  FILE *stream = fopen(path, "w");
  if (tell("fopen", !!stream, !stream, NULL) == 0)
    return;
  if (!is_buffered)
    setvbuf(stream, NULL, _IONBF, 0);
  size_t size = fwrite(block, 1, sizeof block, stream);
  tell("fwrite", (long)size, size < sizeof block, stream);
  int result = fputs(path, stream);
  tell("fputs", result < 0 ? -1 : 0, result < 0, stream);
  result = fflush(stream);
  tell("fflush", result, result < 0, stream);
  result = fprintf(stream, "%d", 42);
  tell("fprintf", result, result < 0, stream);
  told("fclose", fclose(stream));
}

static void read_stream(const char *path) {
  FILE *stream = fopen(path, "r");
  if (tell("fopen", !!stream, !stream, NULL) == 0)
    return;
  const char *line = fgets(block, 10, stream);
  tell("fgets", !!line, !line, stream);
  size_t size = fread(block, 1, sizeof block, stream);
  tell("fread", (long)size, ferror(stream), stream);
  told("fclose", fclose(stream));
}

int main(int count, char **words) {
  if (count != 3)
    return 2;
  if (strcmp(words[1], "descriptor") == 0)
    use_descriptor(words[2]);
  else if (strcmp(words[1], "reads") == 0)
    read_stream(words[2]);
  else
    write_stream(words[2], strcmp(words[1], "unbuffered") != 0);
  struct stat status = {0};
  stat(words[2], &status);
  fprintf(stderr, "%ssize=%ld\n", report, (long)status.st_size);
  return 0;
}
