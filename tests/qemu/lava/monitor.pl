# Usage: perl monitor.pl PAGE SERIAL_LOG
# Applies the monitor of PAGE to a log as LAVA does: a few bytes at a time, the earliest match first, the end before a
# result. Prints "id result" lines, and exits with 1 if the start or the end never came.
use strict;
use warnings;

my $READ_BYTES = 7;

sub slurp {
    open my $file, '<:raw', $_[0] or die "$_[0]: $!\n";
    local $/;
    return <$file>;
}

my $page = slurp($ARGV[0]);
my %monitor = $page =~ /^ +(start|end|pattern): '(.*)'$/mg;
my %fixup = $page =~ /^ +([A-Za-z][A-Za-z ]*): (pass|fail|skip)$/mg;
my ($buffer, $started) = ('', 0);

for my $bytes (unpack "(a$READ_BYTES)*", slurp($ARGV[1])) {
    $buffer .= $bytes;
    $started ||= $buffer =~ s/.*?$monitor{start}//s;
    while ($started && $buffer =~ /(?<end>$monitor{end})|$monitor{pattern}/s) {
        exit 0 if defined $+{end};
        print "$+{test_case_id} $fixup{$+{result}}\n";
        $buffer = substr $buffer, $+[0];
    }
}
exit 1;
