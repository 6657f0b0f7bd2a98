/* instr's source API. None of it needs the plugin: link with libinstr.a or
   libinstr.so. With -DINSTR_DISABLE it compiles to nothing and needs neither. */
#ifndef INSTR_H
#define INSTR_H

#include <instr/counters.h>
#include <instr/phases.h>
#include <instr/scopes.h>
#include <instr/statev.h>
#include <instr/statistics.h>

#endif
