// A small program. With -DFLOOR=REPORTS it also does, with no runtime, the least that a run
// asks of the file system: a folder, a mapped file, `latest`, and that many reports.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <stdio.h>
#include <unistd.h>

#ifdef FLOOR
enum { PAGE = 4096, PAGES = 3 };

static int touch_files(void) {
  static char bytes[PAGES * PAGE];
  char name[] = "00000000";
  for (unsigned i = 0, pid = (unsigned)getpid(); i < sizeof name - 1; i++, pid /= 10)
    name[i] = (char)('0' + pid % 10);
  if (chdir("instr.out") || mkdir(name, 0777) || symlink(name, "link") ||
      rename("link", "latest") || chdir(name))
    return 1;
  int live = open("live", O_RDWR | O_CREAT, 0666);
  int failed = write(live, bytes, sizeof bytes) < 0;
  volatile char *mapped = mmap(NULL, sizeof bytes, PROT_READ | PROT_WRITE, MAP_SHARED, live, 0);
  mapped[0] = mapped[(PAGES - 1) * PAGE] = 1;
  for (int i = 0; i < FLOOR; i++)
    failed |= write(open(i ? "json" : "txt", O_WRONLY | O_CREAT, 0666), bytes, 500) < 0;
  return failed;
}
#else
static int touch_files(void) { return 0; }
#endif

int main(void) { return touch_files(); }
