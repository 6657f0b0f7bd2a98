#include "shared/spec/call_failures.h"

#include "shared/base/span.h"

#include <errno.h>
#include <glob.h>
#include <netdb.h>
#include <regex.h>
#include <string.h>
#include <threads.h>
#include <wordexp.h>

/* clang-format off */
static const struct call_failure failures[] = {
    {0, ENOMEM, JOB_ALLOCATE, .functions =
     "malloc,calloc,realloc,reallocarray,aligned_alloc,memalign,valloc,pvalloc,strdup,strndup,"
     "wcsdup,realpath,canonicalize_file_name,getcwd,get_current_dir_name,fdopen,fdopendir,fmemopen,"
     "open_memstream,open_wmemstream,fopencookie,newlocale,duplocale,tsearch,tempnam,getpwnam,"
     "getpwuid,getgrnam,getgrgid"},
    {-1, ENOMEM, JOB_ALLOCATE, .functions =
     "mmap,mmap64,mremap,mprotect,mlock,brk,sbrk,shmget,shmat,asprintf,vasprintf,scandir,scandir64,"
     "setenv,putenv,iconv_open,poll,ppoll,select,pselect,epoll_ctl,execv,execve,execvp,execvpe,"
     "execl,execle,execlp,fexecve,atexit,setvbuf"},
    {-1, ENOMEM, JOB_ALLOCATE, ON_RESULT, 1, "getifaddrs"},
    {ENOMEM, 0, JOB_ALLOCATE, .functions =
     "posix_memalign,pthread_attr_init,pthread_mutex_init,pthread_mutexattr_init,pthread_cond_init,"
     "pthread_condattr_init,pthread_rwlock_init,pthread_barrier_init,pthread_spin_init,"
     "pthread_setspecific,pthread_atfork,posix_spawnattr_init,posix_spawn_file_actions_init,"
     "posix_spawn_file_actions_addopen,posix_spawn_file_actions_addclose,"
     "posix_spawn_file_actions_adddup2"},
    {ENOMEM, 0, JOB_ALLOCATE, ON_RESULT, 5, "getpwnam_r,getpwuid_r,getgrnam_r,getgrgid_r"},
    {EAI_MEMORY, 0, JOB_ALLOCATE, .functions = "getaddrinfo,getnameinfo"},
    {REG_ESPACE, 0, JOB_ALLOCATE, .functions = "regcomp"},
    {GLOB_NOSPACE, 0, JOB_ALLOCATE, ON_MATCHES, 4, "glob,glob64"},
    {WRDE_NOSPACE, 0, JOB_ALLOCATE, ON_WORDS, 2, "wordexp"},

    {-1, EMFILE, JOB_OPEN, .functions =
     "open,open64,openat,openat64,creat,creat64,mkstemp,mkstemp64,mkostemp,mkostemp64,mkstemps,"
     "mkstemps64,mkostemps,mkostemps64,dup,dup2,dup3,pipe,pipe2,socket,socketpair,accept,accept4,"
     "epoll_create,epoll_create1,eventfd,signalfd,timerfd_create,inotify_init,inotify_init1,"
     "memfd_create,shm_open,posix_openpt"},
    {0, EMFILE, JOB_OPEN, .functions = "fopen,fopen64,tmpfile,tmpfile64,popen,opendir"},
    {0, EMFILE, JOB_OPEN, ON_STREAM, 3, "freopen,freopen64"},

    {-1, EIO, JOB_READ, .functions =
     "read,pread,pread64,readv,preadv,preadv64,preadv2,preadv64v2,readlink,readlinkat"},
    {0, EBADF, JOB_READ, .functions = "readdir,readdir64"},
    {0, EIO, JOB_READ, ON_STREAM, 4, "fread,fread_unlocked"},
    {0, EIO, JOB_READ, ON_STREAM, 3, "fgets,fgets_unlocked,fgetws,fgetws_unlocked"},
    {-1, EIO, JOB_READ, ON_STREAM, 1,
     "fgetc,fgetc_unlocked,getc,getc_unlocked,fgetwc,fgetwc_unlocked,getwc,getwc_unlocked,fscanf,vfscanf"},
    {-1, EIO, JOB_READ, ON_STREAM, 3, "getline"},
    {-1, EIO, JOB_READ, ON_STREAM, 4, "getdelim"},
    {-1, EIO, JOB_READ, ON_STDIN, 0,
     "getchar,getchar_unlocked,getwchar,getwchar_unlocked,scanf,vscanf"},

    {-1, ENOSPC, JOB_WRITE, ON_DESCRIPTOR, 1,
     "write,pwrite,pwrite64,writev,pwritev,pwritev64,pwritev2,pwritev64v2,sendfile,sendfile64,"
     "dprintf,vdprintf"},
    {-1, ENOSPC, JOB_WRITE, ON_DESCRIPTOR, 3, "copy_file_range,splice"},
    {0, ENOSPC, JOB_WRITE, ON_STREAM, 4, "fwrite,fwrite_unlocked"},
    {-1, ENOSPC, JOB_WRITE, ON_STREAM, 2,
     "fputs,fputs_unlocked,fputc,fputc_unlocked,putc,putc_unlocked,fputws,fputws_unlocked,fputwc,"
     "fputwc_unlocked,putwc,putwc_unlocked"},
    {-1, ENOSPC, JOB_WRITE, ON_STREAM, 1, "fprintf,vfprintf,fwprintf,vfwprintf"},
    {-1, ENOSPC, JOB_WRITE, ON_STDOUT, 0,
     "puts,putchar,putchar_unlocked,putwchar,putwchar_unlocked,printf,vprintf,wprintf,vwprintf"},
    {-1, ENOSPC, JOB_FLUSH, ON_STREAM, 1, "fflush,fflush_unlocked"},

    {-1, EINVAL, JOB_SEEK, .functions =
     "lseek,lseek64,fseek,fseeko,fseeko64,ftell,ftello,ftello64,fgetpos,fgetpos64,fsetpos,"
     "fsetpos64"},
    {-1, EIO, JOB_SYNC, ON_DESCRIPTOR, 1, "fsync,fdatasync,syncfs,sync_file_range"},
    {-1, EIO, JOB_CLOSE, ON_DESCRIPTOR, 1, "close"},
    {-1, EIO, JOB_CLOSE, ON_STREAM, 1, "fclose"},
    {-1, ECHILD, JOB_CLOSE, ON_PIPE, 1, "pclose"},
    {-1, EBADF, JOB_CLOSE, ON_FOLDER, 1, "closedir"},
    {-1, ENOSPC, JOB_RENAME, .functions = "rename,renameat,renameat2"},
    {-1, EIO, JOB_REMOVE, .functions = "unlink,unlinkat,remove,rmdir"},

    {-1, EIO, .functions =
     "stat,stat64,lstat,lstat64,fstat,fstat64,fstatat,fstatat64,statx,statfs,statfs64,fstatfs,"
     "fstatfs64,statvfs,statvfs64,fstatvfs,fstatvfs64,access,faccessat,msync,chdir,fchdir,chmod,"
     "fchmod,fchmodat,chown,fchown,lchown,fchownat,ioctl"},
    {-1, ENOSPC, .functions =
     "ftruncate,ftruncate64,truncate,truncate64,fallocate,fallocate64,mkdir,mkdirat,mkfifo,"
     "mkfifoat,mknod,mknodat,link,linkat,symlink,symlinkat,setxattr,fsetxattr,lsetxattr,"
     "inotify_add_watch"},
    {0, ENOSPC, .functions = "mkdtemp"},
    {ENOSPC, 0, .functions = "posix_fallocate,posix_fallocate64"},
    {-1, EPERM, .functions =
     "utime,utimes,futimes,futimens,utimensat,setuid,setgid,seteuid,setegid,setgroups,setsid,"
     "setpgid,setrlimit,setrlimit64,chroot,kill"},
    {-1, EAGAIN, .functions = "fork,system,timer_create"},
    {EAGAIN, 0, .functions = "pthread_create,pthread_key_create,posix_spawn,posix_spawnp"},
    {thrd_error, 0, .functions = "thrd_create,mtx_init,cnd_init,tss_create"},
    {-1, ECHILD, .functions = "wait,waitpid,waitid"},
    {-1, ENOSYS, .functions = "getrandom"},
    {-1, ENOLCK, .functions = "fcntl,fcntl64,flock,lockf,lockf64"},
    {-1, ENOBUFS, .functions = "send,sendto,sendmsg,setsockopt,getsockopt,getsockname,getpeername"},
    {-1, ECONNRESET, .functions = "recv,recvfrom,recvmsg"},
    {-1, ECONNREFUSED, .functions = "connect"},
    {-1, EADDRINUSE, .functions = "bind,listen"},
    {-1, EINVAL, .functions = "sem_init,sem_wait,epoll_wait"},
    {0, EOVERFLOW, .functions = "localtime,localtime_r,gmtime,gmtime_r"},
    {0, 0, .functions = "setlocale"},
};
/* clang-format on */

const struct call_failure *call_failure_at(size_t index) {
  return index < sizeof failures / sizeof *failures ? &failures[index] : NULL;
}

const struct call_failure *failure_of_call(const char *function) {
  function += strncmp(function, "std::", strlen("std::")) == 0 ? strlen("std::") : 0;
  const struct call_failure *failure;
  for (size_t i = 0; (failure = call_failure_at(i)); i++) {
    struct span list = span_of(failure->functions);
    for (struct span name; span_next_item(&list, &name);)
      if (span_is(name, function))
        return failure;
  }
  return NULL;
}
