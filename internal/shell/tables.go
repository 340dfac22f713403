package shell

const searchOptions = "-a -b -c -F -H -h -i -I -l -n -o -P -q -s -v -w -x -e=- -f= -m= -A= -B= -C= " +
	"--regexp=- --file= --max-count= --after-context= --before-context= --context= --count --fixed-strings --ignore-case " +
	"--files-with-matches --files-without-match --line-number --only-matching --quiet --invert-match --word-regexp " +
	"--with-filename --no-filename --no-messages --line-buffered --null --text "

// gitHistory leaves out --output, --ext-diff and --no-index. Its digits are for joined numbers, as in -U0.
const gitHistory = "-# -b -i -p -r -s -u -w -z -M -R -U -0 -1 -2 -3 -5 -n= -S= -G= --all --abbrev --abbrev-commit --after= --author= " +
	"--before= --branches --cached --check --color --count --date= --decorate --diff-filter= --exit-code --find-renames --first-parent " +
	"--follow --format --graph --grep= --ignore-all-space --left-right --max-count= --merge-base --merges --name-only --name-status " +
	"--no-color --no-commit-id --no-decorate --no-ext-diff --no-merges --no-patch --numstat --oneline --patch --pretty --quiet --remotes " +
	"--reverse --shortstat --since= --skip= --staged --stat --summary --tags --unified --until= --word-diff"

const (
	gitRefFilters = "--contains= --format= --merged= --no-merged= --points-at= --sort= "
	checksum      = "-b -t --tag"
)

// harmless lists, for each program that some option turns into a writer, a launcher or a reader of other files, the
// options that it may have in a plain read. The few that write are handled where the program is analysed.
// TestTablesAgreeWithPrograms holds each entry against the installed program.
var harmless = map[string]options{
	"base64":    "-d -w= --decode",
	"cksum":     "-a= --tag",
	"cut":       "-n -s -z -b= -c= -d= -f= --bytes= --characters= --complement --delimiter= --fields= --only-delimited --output-delimiter=",
	"date":      "-u -R -I --utc --iso-8601",
	"diff":      "-a -b -B -c -i -N -q -r -s -u -w -y -U= -x= --brief --color --unified --recursive --exclude=",
	"du":        "-a -b -c -h -k -m -s -x -d= --max-depth= --exclude= --apparent-size",
	"file":      "-b -i -L --brief --mime --mime-type",
	"free":      "-b -g -h -k -m -t",
	"grep":      searchOptions + "-# -E -G -L -r -R -z -Z --color --colour --extended-regexp --perl-regexp --recursive --include= --exclude= --exclude-dir= --binary-files=",
	"head":      "-# -q -v -z -c= -n= --bytes= --lines= --quiet --verbose",
	"hexdump":   "-b -c -C -d -o -v -x -e= -n= -s=",
	"hostname":  "-s",
	"jq":        "-c -e -j -n -r -s -C -M -R -S --compact-output --raw-output --slurp --sort-keys --tab",
	"md5sum":    checksum,
	"netstat":   "-a -l -n -p -t -u",
	"pgrep":     "-a -c -f -i -l -n -o -x -P= -u=",
	"rg":        searchOptions + "-N -S -U -u -0 -g= -t= -T= -M= -r= -d= --glob= --iglob= --type= --type-not= --color= --sort= --max-columns= --max-depth= --replace= --files --hidden --no-ignore --heading --no-heading --column --json --multiline --multiline-dotall --pcre2 --smart-case --case-sensitive --count-matches --stats --trim --vimgrep --no-line-number",
	"sed":       "-n -E -r -s -u -z -i -e= --expression= --quiet --in-place",
	"sha1sum":   checksum,
	"sha256sum": checksum,
	"sha512sum": checksum,
	"shasum":    checksum + " -a=",
	"sort":      "-b -c -d -f -g -h -i -n -r -s -u -z -M -V -k= -t= -o= --output= --key= --reverse --unique --numeric-sort",
	"ss":        "-a -l -n -p -t -u",
	"tail":      "-# -f -F -q -v -z -c= -n= --bytes= --lines= --follow --quiet --verbose",
	"tar":       "-j -J -t -v -z -f= --file= --gzip --list --verbose",
	"tree":      "-a -d -f -h -i -s -C -F -L= -I= -P= --dirsfirst --gitignore --noreport --prune",
	"uniq":      "-c -d -i -u -f= -s= -w= --count",
	"unzip":     "-l -q",
	"wc":        "-c -l -m -w -L --bytes --chars --lines --words",
	"xxd":       "-l= -s= -c= -g=",
	"zcat":      "-f",

	"git blame":        "-e -s -w -L= --date= --porcelain --line-porcelain",
	"git branch":       gitRefFilters + "-a -l -r -v --all --list --remotes --show-current --verbose",
	"git cat-file":     "-e -p -s -t",
	"git check-ignore": "-n -q -v",
	"git cherry":       "-v",
	"git config":       "-l --get --get-all --get-regexp --global --list --local --name-only --show-origin --show-scope --system",
	"git describe":     "--abbrev --all --always --dirty --long --tags",
	"git diff":         gitHistory,
	"git diff-tree":    gitHistory,
	"git for-each-ref": gitRefFilters + "--count=",
	"git grep":         "-c -i -l -n -v -w -E -F -I -P -e= -A= -B= -C= --cached --count --line-number --ignore-case",
	"git log":          gitHistory,
	"git ls-files":     "-c -d -m -o -s -t -z --cached --deleted --exclude-standard --modified --others --stage",
	"git ls-tree":      "-d -l -r -t -z --name-only",
	"git merge-base":   "--all --fork-point --is-ancestor",
	"git remote":       "-v --verbose",
	"git rev-list":     gitHistory,
	"git rev-parse":    "-q --abbrev-ref --all --git-common-dir --git-dir --is-inside-work-tree --short --show-prefix --show-toplevel --symbolic-full-name --tags --verify",
	"git shortlog":     "-e -n -s --all --no-merges",
	"git show":         gitHistory,
	"git show-ref":     "--heads --tags --verify",
	// The letters a, l, n and o are for -uall and -uno.
	"git status": "-b -s -z -u -a -l -n -o --branch --ignored --porcelain --short --untracked-files",
	"git tag":    gitRefFilters + "-l -n --list",
}
