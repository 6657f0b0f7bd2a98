# The projects, each named as its Debian source package and driven by workloads/NAME.c.
#
#   files         globs for the sources, which are all mutated
#   prepare       a shell command that makes the generated headers, in a copy of the source
#   flags         for the compiler
#   frees         a regex for the names of what frees one block. Such a call is dropped, or doubled.
#   destructors   a regex for the names of what frees a structure. Such a call is only dropped. A
#                 second call would first read freed memory, and only a sanitizer can see that.

project jansson {
    files src/*.c
    prepare {cp android/jansson_config.h src && : >src/jansson_private_config.h}
    flags {-Isrc -DHAVE_STDINT_H -DHAVE_UNISTD_H}
    frees jsonp_free
    destructors {json_decref|\w+_close}
}

project libyaml {
    files src/*.c
    flags {-Iinclude -DYAML_VERSION_MAJOR=0 -DYAML_VERSION_MINOR=0 -DYAML_VERSION_PATCH=0
           -DYAML_VERSION_STRING="0"}
    frees yaml_free
    destructors {[A-Z]+_DEL|yaml_\w+_delete\w*}
}

project cjson {
    files {cJSON.c cJSON_Utils.c}
    frees {[\w.>-]+deallocate|cJSON_free}
    destructors cJSON_Delete
}

# With uselocale, its parser would have libc allocate, which the oracle cannot count.
project json-c {
    files {arraylist.c debug.c json_*.c linkhash.c printbuf.c random_seed.c strerror_override.c}
    prepare {cmake -DHAVE_USELOCALE=0 -DBUILD_TESTING=OFF .}
    flags {-I. -D_GNU_SOURCE}
    frees free
    destructors {json_object_put|\w+_(?:free|delete)}
}

project bzip2 {
    files {blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c randtable.c}
    flags -I.
    frees {free|BZFREE}
    destructors {BZ2_\w+End}
}

# The projects for files.tcl. Each has a main of its own, or workloads/NAME_files.c.
#
#   mutated       those of its files in which bugs are planted
#   arguments     for the program, which reads data.json or data.gif
#   output        the files that it writes
#   kinds         of bug. A program that exits on each error has no use for a dropped close.

file_project jansson [dict merge [dict get $projects jansson] {
    mutated {src/dump.c src/load.c}
    kinds {"ignored error" "dropped close"}
}]

file_project json-c [dict merge [dict get $projects json-c] {
    mutated json_util.c
    kinds {"ignored error" "dropped close"}
}]

file_project zlib {
    files {adler32.c crc32.c deflate.c gz*.c inf*.c trees.c zutil.c}
    flags {-I. -DHAVE_UNISTD_H}
    mutated {gzread.c gzwrite.c}
    output {out out2}
    kinds {"ignored error" "dropped close"}
}

file_project giflib {
    prepare {cp pic/porsche.gif data.gif}
    files {gif2rgb.c dgif_lib.c egif_lib.c gif_err.c gif_hash.c gifalloc.c getarg.c qprintf.c quantize.c
           openbsd-reallocarray.c}
    mutated gif2rgb.c
    arguments {-o out data.gif}
    output {out.R out.G out.B}
}
