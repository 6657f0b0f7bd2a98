# Makes lines of text, splits and matches them, and sorts the words. The argument is how often.
function next_random() { return seed = (seed * 1103 + 12345) % 65536 }

function new_word(    text, letters) {
    for (letters = 2 + next_random() % 5; letters > 0; letters--)
        text = text substr("etaoinshrdlu", 1 + next_random() % 12, 1)
    return text
}

function sort(list, left, right,    i, last, kept) {
    if (left >= right) return
    last = left
    for (i = left + 1; i <= right; i++)
        if (list[i] < list[left]) { kept = list[++last]; list[last] = list[i]; list[i] = kept }
    kept = list[left]; list[left] = list[last]; list[last] = kept
    sort(list, left, last - 1)
    sort(list, last + 1, right)
}

BEGIN {
    for (round = ARGV[1]; round > 0; round--) {
        split("", seen)
        seed = count = 0
        for (line = 0; line < 500; line++) {
            $0 = sprintf("%d %s %s, %s", line, new_word(), new_word(), toupper(new_word()))
            total += gsub(/[aeiou]+/, "<&>") + ($2 ~ /^[st].*[^>]$/) + index($0, ",")
            for (i = 2; i <= NF; i++) seen[tolower($i)]++
        }
        for (word in seen) words[++count] = word
        sort(words, 1, count)
        total += length(words[1] words[count]) + count
    }
    print total
}
