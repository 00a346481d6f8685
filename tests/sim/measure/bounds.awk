# Reads healthy.sh's lines, PART ENDING CHECK KEY=VALUE... : OPTIONS, and composes the rates of a whole board.

BEGIN {
    BOARD_THREADS = 768
    ODD_ODDS = 1000000
    MOST_FAILS = 1 / 1000
    MOST_WARNINGS = 1 / 20
    CONFIDENCE = 0.95
}

function poisson_at_most(count, mean,    i, logarithm, sum) {
    for (logarithm = -mean; i <= count; logarithm += log(mean / ++i)) sum += logarithm > -700 ? exp(logarithm) : 0
    return sum
}

# The highest mean that gives so low a count with any likelihood.
function upper(count,    low, high, i) {
    low = count
    high = 2 * count + 10
    for (i = 0; i < 40; i++) {
        if (poisson_at_most(count, (low + high) / 2) > 1 - CONFIDENCE) low = (low + high) / 2
        else high = (low + high) / 2
    }
    return high
}

function least(a, b) {
    return a < b ? a : b
}

function one_in(rate) {
    return rate >= 1 ? "any" : sprintf("1 in %.0f", 1 / rate)
}

{
    runs[$1]++
    endings[$1, $2]++
    for (i = 4; $i != ":"; i++) {
        split($i, pair, "=")
        sums[$1, pair[1]] += pair[2]
        if ($1 == "plain" && sub(/^again:/, "", pair[1])) again[pair[1]] += pair[2]
        if ($1 == "plain" && sub(/^grave:/, "", pair[1])) grave[pair[1]] += pair[2]
        if ($1 == "plain" && sub(/^third:/, "", pair[1])) third[pair[1]] += pair[2]
    }
    if ($2 == "error" || ($2 == "FAIL" && $1 != "dense") || ($2 == "warning" && ($1 == "plain" || $1 == "timed"))) {
        alarms++
        print $2 " in " $3 ": ibssim" substr($0, index($0, " : ") + 2)
    }
}

END {
    if (!runs["plain"] || !runs["timed"] || !runs["lone"] || !runs["dense"]) {
        print "healthy: a part has no runs"
        exit 1
    }
    threads = sums["plain", "threads"]
    board_odd = BOARD_THREADS * (sums["plain", "records"] / threads + sums["timed", "records"] / runs["timed"]) / ODD_ODDS
    printf "no odd records: %d cores, %d threads; %d FAIL, %d with a warning\n", runs["plain"], threads,
        endings["plain", "FAIL"], endings["plain", "warning"]
    printf "the timed part: %d cores, %d records; %d FAIL, %d with a warning\n", runs["timed"], sums["timed", "records"],
        endings["timed", "FAIL"], endings["timed", "warning"]
    printf "lone odd records: %d cores, %d odd records; %d FAIL. A board has %.1f\n", runs["lone"], sums["lone", "odd"],
        endings["lone", "FAIL"], board_odd
    printf "one odd record in %d: %d threads; %d FAIL\n", dense_odds, runs["dense"], endings["dense", "FAIL"]

    # A FAIL in either part may be the core's or the odd record's, so the dearer explanation counts for all.
    by_core = 1 / (runs["plain"] + runs["lone"])
    by_odd = board_odd / (sums["lone", "odd"] ? sums["lone", "odd"] : 1)
    single = upper(endings["plain", "FAIL"] + endings["lone", "FAIL"]) * (by_core > by_odd ? by_core : by_odd)
    several = BOARD_THREADS * upper(endings["dense", "FAIL"]) / runs["dense"] * (dense_odds / ODD_ODDS) ^ 2
    chance = BOARD_THREADS * (upper(0) / threads) ^ 3
    for (check in again) {
        two_miss = least((upper(again[check]) / threads) ^ 2, upper(third[check] + 0) / threads)
        last_fails = least(upper(grave[check] + 0) / threads, upper(third[check] + 0) / again[check])
        chance += BOARD_THREADS * two_miss * last_fails
        thirds += third[check]
        looks += again[check]
        if (!worst || again[check] > again[worst]) worst = check
    }
    printf "second looks: %d%s; third looks: %d\n", looks, worst ? ", " again[worst] " in " worst : "", thirds
    fails = single + several + chance
    warnings = BOARD_THREADS * upper(endings["plain", "warning"]) / threads

    printf "a board's FAIL: at most %s (a core or one odd record %.1e, several %.1e, three looks %.1e); target %s\n",
        one_in(fails), single, several, chance, one_in(MOST_FAILS)
    printf "a board's warning: at most %s; target %s\n", one_in(warnings), one_in(MOST_WARNINGS)
    # Each thread runs programs of its own, so a rule that is wrong for a rare program would grow with the board.
    printf "a board's alarm from a rare program of the timed part, which the above leave out: at most %s\n",
        one_in(BOARD_THREADS * upper(endings["timed", "FAIL"] + endings["timed", "warning"]) / runs["timed"])
    exit whole ? fails >= MOST_FAILS || warnings >= MOST_WARNINGS || endings["timed", "FAIL"] : alarms > 0
}
