// What files.tcl puts in the place of a project's calls. Each takes the numbers of two bugs, and
// then the call's own arguments. With the first bug, a failure looks like success. With the second,
// which only a close has, the call is left out once an earlier one has failed.
// As in planted.h, none of libc's headers may be included here.
#pragma once

int planted_close(int ignored, int dropped, int file);
int planted_fclose(int ignored, int dropped, void *stream);
int planted_fflush(int ignored, int dropped, void *stream);
int planted_ferror(int ignored, int dropped, void *stream);
long planted_write(int ignored, int dropped, int file, const void *bytes, unsigned long size);
unsigned long planted_fwrite(int ignored, int dropped, const void *bytes, unsigned long size,
                             unsigned long count, void *stream);
