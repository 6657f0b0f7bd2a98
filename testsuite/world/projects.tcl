# The projects, each named as its Debian source package. The steps are shell commands that start
# in a copy of the source, with CC and CXX set.
#
#   traits      its language, its build system and what else it tries; see required_traits
#   packages    the Debian packages that it needs, besides the build systems
#   prepare     a step that needs no compiler, and so runs once
#   options     words for its build system's configure step
#   configure, build, test, clean   these replace its build system's steps
#   verdicts    a regex for the lines of the test step's output; its groups are one test's verdict
#   calls       a function that its tests must be seen to call
#   suite, within   for make world-sweep: its test command, and the patterns of its own code
#
# A test step may use `verdict NAME COMMAND...`, which prints a line in Automake's form.

set least_projects 20
set required_traits {
    C 1  C++ 7  Autotools 1  CMake 1  Meson 1  make 1
    -Werror 1  LTO 1  threads 1  dlopen 1  generator 1  interpreter 1  compiler 1
}

set automake_verdicts {^(PASS|FAIL|SKIP|XFAIL|XPASS|ERROR): (.*)}
build_system Autotools [list verdicts $automake_verdicts] {
    configure {./configure $OPTIONS}
    build make
    test {make check}
}
build_system make [list verdicts $automake_verdicts] {
    build {make CC="$CC" CXX="$CXX"}
}
build_system CMake {
    configure {cmake -B out $OPTIONS}
    build {cmake --build out}
    test {cd out && ctest --no-tests=error --output-on-failure}
    verdicts {^ *\d+/\d+ Test +#\d+: (\S+) \.+\W*(\w+)}
}
build_system Meson {
    configure {meson setup out $OPTIONS}
    build {ninja -j1 -C out}
    test {meson test -C out --num-processes=1 --timeout-multiplier=20 --print-errorlogs}
    verdicts {^ *\d+/\d+ (.*\S) +(OK|FAIL|SKIP|TIMEOUT|ERROR|EXPECTEDFAIL|UNEXPECTEDPASS) +[\d.]+s}
}

project jansson {
    traits {C Autotools}
    prepare {autoreconf -fi}
    configure {mkdir out && cd out && ../configure}
    build {make -C out}
    test {VERBOSE=1 make -C out check && cat out/test/run-suites.log}
    clean {make -C out distclean && ! find out ! -type d | grep .}
    verdicts {^(PASS|FAIL|SKIP|ERROR): (.*)|^(\S+)\.\.\. (.*)}
    calls json_loads
    suite {make -C out check}
    within src
}

project libyaml {
    traits {C Autotools}
    prepare {autoreconf -fi}
    options --disable-static
    test {make check && for file in examples/*.yaml; do verdict $file tests/run-emitter $file; done}
    calls yaml_parser_parse
}

# Its no_* tests expect that a file cannot be written, so they fail for root.
project byacc {
    traits {C Autotools compiler}
    options {--enable-btyacc --enable-warnings}
    test {make check 2>&1 | tee log; ! grep -E '^\.\.\.(diff|not found)' log | grep -qv /no_}
    verdicts {^\.\.\.(ok|diff|saved|not found) (.*)}
    calls lalr
}

# The build runs makescan, which writes the scanner's table.
project mawk {
    traits {C Autotools interpreter generator}
    packages bison
    verdicts {^(.* OK|.* had .* failures?|\?\? fail .*)$}
    calls execute
}

# Its pack extension is a plugin. The tests that open sockets are left out.
project jimtcl {
    traits {C make interpreter dlopen}
    prepare {grep -l socket tests/*.test | xargs rm}
    configure {./configure --disable-docs --disable-ssl --utf8 --math --with-ext=binary,namespace,json --with-mod=pack}
    build make
    test {JIMLIB=$PWD make test}
    verdicts {^ *(\S+): (Total .*|.*--- .*)}
    calls Jim_EvalObj
}

# Its longer tests are left out. So is dlltest, where tcc links an object of CC's with no runtime.
project tcc {
    traits {C make compiler generator threads}
    configure {./configure --cc="$CC"}
    build make
    test {cd tests && for name in hello-exe hello-run libtest libtest_mt test3 abitest \
        asm-c-connect-test vla_test-run pp-dir; do verdict $name make -r $name; done}
    calls tcc_compile
}

project bzip2 {
    traits {C make}
    build {make CC="$CC" libbz2.a bzip2 bzip2recover}
    test {verdict samples make CC="$CC" test && verdict recover ./bzip2recover sample2.bz2}
    calls BZ2_compressBlock
}

project lmdb {
    traits {C make threads}
    build {make -C libraries/liblmdb CC="$CC" mdb_copy mdb_stat mtest mtest2 mtest3 mtest4 mtest5}
    test {cd libraries/liblmdb && for name in mtest mtest2 mtest3 mtest4 mtest5; do
        rm -rf testdb copy && mkdir testdb copy && verdict $name ./$name &&
        verdict "$name copy" ./mdb_copy -c testdb copy && verdict "$name stat" ./mdb_stat -a copy; done}
    calls mdb_env_copythr
}

# Its own test ends by playing the sound, so these are that test's other commands.
project ladspa-sdk {
    traits {C make -Werror dlopen}
    packages libsndfile1-dev
    build {make -C src CC="$CC" CXX="$CXX" targets}
    test {export LADSPA_PATH=$PWD/plugins && verdict list bin/listplugins &&
        for file in plugins/*.so; do verdict $file bin/analyseplugin $PWD/$file; done &&
        verdict apply bin/applyplugin -s 1 snd/noise.wav test.wav filter.so lpf 500 \
            sine.so sine_fcaa 6000 delay.so delay_5s 1 0.1 amp.so amp_mono 4 &&
        echo "PASS: sound $(cksum <test.wav)"}
    calls runSimpleDelayLine
}

# Its tests start thousands of short processes, and look at their own working trees.
# This takes 34 of its scripts, none of which opens a socket.
project git {
    traits {C make threads}
    packages {zlib1g-dev perl}
    prepare {printf '%s = 1\n' NO_CURL NO_EXPAT NO_GETTEXT NO_OPENSSL NO_TCLTK NO_PYTHON >config.mak}
    build {make CC="$CC"}
    test {cd t && for script in t[0-7][0-4]00-*.sh; do
        verdict $script env INSTR_TEST=$script sh $script; done}
    verdicts {^(ok|not ok|PASS:|FAIL:) (.*)}
    calls cmd_commit
}

project cjson {
    traits {C CMake -Werror}
    options -DENABLE_CJSON_UTILS=ON
    calls cJSON_Parse
    suite {ctest --test-dir out}
    within cJSON.c,cJSON_Utils.c
}

project json-c {
    traits {C CMake -Werror}
    options {-DBUILD_STATIC_LIBS=OFF -DENABLE_THREADING=ON}
    test {cd out && USE_VALGRIND=0 ctest --no-tests=error --output-on-failure}
    calls json_tokener_parse_ex
    suite {env USE_VALGRIND=0 ctest --test-dir out}
    within libjson-c.so
}

# Python loads the library with dlopen. The tests that are left out are long or timed.
project cmark {
    traits {C CMake LTO dlopen}
    packages python3
    options {-DCMARK_STATIC=OFF -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON -DCMAKE_POLICY_DEFAULT_CMP0069=NEW}
    test {cd out && ctest --no-tests=error --output-on-failure -E 'pathological|_executable'}
    calls cmark_parser_feed
}

project serd {
    traits {C Meson LTO}
    packages python3
    options {-Ddocs=disabled -Db_lto=true -Dbuildtype=release}
    calls serd_reader_read_file
    suite {meson test -C out --num-processes=1 --timeout-multiplier=20}
    within src
}

project tinyxml2 {
    traits {C++ CMake}
    options -DBUILD_SHARED_LIBS=ON
    test {cd out && ctest --no-tests=error --verbose}
    verdicts {^1: \[(pass|fail)\] ([^[]*)}
    calls tinyxml2::XMLDocument::Parse
}

project libjsoncpp {
    traits {C++ Meson}
    packages python3
    options -Dbuildtype=debug
    calls Json::OurReader::parse
    suite {meson test -C out --num-processes=1 --timeout-multiplier=20}
    within src/lib_json
}

project pugixml {
    traits {C++ CMake}
    options {-DBUILD_TESTING=ON -DPUGIXML_BUILD_TESTS=ON}
    calls pugi::xml_document::load_string
}

project double-conversion {
    traits {C++ CMake}
    options {-DBUILD_TESTING=ON -DCMAKE_BUILD_TYPE=MinSizeRel}
    calls double_conversion::Strtod
}

# The tests that are left out build the library again.
project gflags {
    traits {C++ CMake}
    options {-DBUILD_TESTING=ON -DBUILD_SHARED_LIBS=ON -DBUILD_gflags_nothreads_LIB=OFF -DBUILD_CONFIG_TESTS=OFF -DBUILD_NC_TESTS=OFF}
    calls google::ParseCommandLineFlags
    suite {ctest --test-dir out}
    within src
}

# Its threads are OpenMP's.
project muparser {
    traits {C++ CMake LTO threads}
    options {-DENABLE_SAMPLES=OFF -DCMAKE_BUILD_TYPE=Release -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON -DCMAKE_POLICY_DEFAULT_CMP0069=NEW}
    calls mu::ParserBase::Eval
}

# Its tests compile what it generates. Without the macro, it has other functions at -O0.
project gperf {
    traits {C++ Autotools generator}
    options CPPFLAGS=-D__OPTIMIZE__
    build {make -C lib && make -C src}
    test {cd tests && for name in c ada modula3 pascal lang-utf8 lang-ucs2 smtp test; do
        verdict $name make check-$name; done}
    calls Search::optimize
}

project libconfig {
    traits {C++ Autotools}
    packages {bison flex}
    prepare {sed -i '/^SUBDIRS =/s/ doc//' Makefile.am && autoreconf -fi}
    options --disable-static
    test {make test && cd examples/c++ && for name in 1 2 3; do verdict example$name ./example$name; done}
    verdicts {^(?:\[( OK |FAIL)\]|(PASS|FAIL):) (.*)}
    calls libconfig::Config::readFile
}
