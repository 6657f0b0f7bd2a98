// What victim.c tells killer.c.
enum { VICTIM_THREADS = 3 };

struct acknowledged {
  long by_thread[VICTIM_THREADS];
};
