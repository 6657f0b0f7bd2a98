# A JSON report of `count` functions, each of them timed. The call tree has two
# paths for each: a bushy part, a part that is all siblings, and one deep chain.
function comma(i) { return i ? "," : "" }
function site(i) {
  return sprintf("\"name\":\"function_%d\",\"symbol\":\"function_%d\",\"file\":\"src/part_%d.c\",\"line\":%d",
                 i, i, i / 100, i % 100 * 10 + 1)
}
BEGIN {
  print "{\"format\":\"instr-report\",\"version\":1,\"counters\":[],\"statistics\":[],\"events\":[],"
  print "\"processes\":[{\"program\":\"large\",\"host\":\"h\",\"pid\":1,\"finished\":true}],"
  print "\"loops\":[],\"functions\":["
  for (i = 0; i < count; i++)
    printf "%s{%s,\"calls\":%d,\"exact\":true}\n", comma(i), site(i), i
  print "],\"scopes\":["
  for (i = 0; i < count; i++)
    printf "%s{%s,\"metric\":\"time\",\"unit\":\"ns\",\"calls\":2,\"accumulated\":2000,\"flat\":2000}\n",
           comma(i), site(i)
  print "],\"paths\":["
  for (i = 0; i < 2 * count; i++) {
    parent = !i ? "null" : i < count ? int((i - 1) / 4) : i == count ? "null" : i < 1.2 * count ? i - 1 : count
    printf "%s{\"scope\":%d,\"parent\":%s,\"calls\":1,\"accumulated\":1000,\"flat\":1000}\n",
           comma(i), i < count ? i : 2 * count - 1 - i, parent
  }
  print "]}"
}
