#include "call_failures.h"

#include "base/cli.h"
#include "shared/spec/pattern.h"

#include <stdlib.h>

static const struct {
  const char *failure;
  const char *functions;
} failures[] = {
    {"0:ENOMEM",
     "malloc,calloc,realloc,reallocarray,aligned_alloc,memalign,valloc,pvalloc,strdup,"
     "strndup,wcsdup,realpath,canonicalize_file_name,getcwd,get_current_dir_name,"
     "fdopen,fdopendir,fmemopen,open_memstream,fopencookie,newlocale,duplocale,tsearch"},
    {"0:EMFILE", "fopen,fopen64,freopen,tmpfile,popen,opendir"},
    {"0:ENOSPC", "fwrite,mkdtemp"},
    {"0:EIO", "fread,fgets"},
    {"-1:ENOMEM", "mmap,mmap64,mremap,mprotect,mlock,brk,sbrk,shmget,shmat,asprintf,vasprintf,"
                  "getline,getdelim,scandir,setenv,putenv,getifaddrs,iconv_open,poll,ppoll,select,"
                  "pselect,epoll_ctl,execv,execve,execvp,execl,execlp,atexit"},
    {"-1:EMFILE", "open,open64,openat,openat64,creat,mkstemp,mkostemp,mkstemps,dup,dup2,dup3,pipe,"
                  "pipe2,socket,socketpair,accept,accept4,epoll_create,epoll_create1,eventfd,"
                  "signalfd,timerfd_create,inotify_init,inotify_init1,memfd_create,shm_open"},
    {"-1:EIO", "read,pread,readv,readlink,stat,lstat,fstat,fstatat,access,lseek,fseek,fseeko,ftell,"
               "ftello,fsync,fdatasync,msync,close,fclose,unlink,remove,rmdir,chdir,chmod,fchmod,"
               "chown,fchown,ioctl,fgetc,getc,getchar"},
    {"-1:ENOSPC", "write,pwrite,writev,sendfile,ftruncate,truncate,fallocate,mkdir,mkfifo,rename,"
                  "link,symlink,fflush,fputs,fputc,putc,puts,putchar,printf,fprintf,vprintf,"
                  "vfprintf,dprintf"},
    {"-1:EAGAIN", "fork,system,timer_create"},
    {"-1:ENOLCK", "fcntl,flock,lockf"},
    {"-1:ENOBUFS", "send,sendto,sendmsg,setsockopt,getsockopt,getsockname,getpeername"},
    {"-1:ECONNRESET", "recv,recvfrom,recvmsg"},
    {"-1:ECONNREFUSED", "connect"},
    {"-1:EADDRINUSE", "bind,listen"},
    {"-1:EINVAL", "sem_init"},
    {"ENOMEM", "posix_memalign,pthread_attr_init,pthread_mutex_init,pthread_mutexattr_init,"
               "pthread_cond_init,pthread_condattr_init,pthread_rwlock_init,pthread_barrier_init,"
               "pthread_spin_init,pthread_setspecific,pthread_atfork,posix_spawnattr_init,"
               "posix_spawn_file_actions_init,getpwnam_r,getpwuid_r,getgrnam_r,getgrgid_r"},
    {"EAGAIN", "pthread_create,pthread_key_create,posix_spawn,posix_spawnp"},
    {"ENOSPC", "posix_fallocate"},
    {"-10", "getaddrinfo,getnameinfo"},               /* EAI_MEMORY */
    {"12", "regcomp"},                                /* REG_ESPACE */
    {"1", "glob,wordexp"},                            /* GLOB_NOSPACE, WRDE_NOSPACE */
    {"2", "thrd_create,mtx_init,cnd_init,tss_create"} /* thrd_error */
};

char *call_failures_for(const char *counter) {
  struct arena scratch = {0};
  struct pattern pattern;
  struct parse_error error;
  if (!pattern_parse(&pattern, span_of(counter), &scratch, &error))
    die("bad --counter '%s': %s", counter, error.message);
  struct text text;
  FILE *out = text_open(&text);
  for (size_t i = 0; i < sizeof failures / sizeof *failures; i++) {
    struct span list = span_of(failures[i].functions);
    for (struct span item; span_next_item(&list, &item);) {
      const char *name = arena_copy(&scratch, item.begin, span_length(item));
      if (pattern_matches(&pattern, name) ||
          pattern_matches(&pattern, ARENA_JOIN(&scratch, "std::", name)))
        fprintf(out, "%s%s:%s", ftell(out) ? "," : "", name, failures[i].failure);
    }
  }
  arena_free(&scratch);
  return text_close(&text);
}
