# shellcheck shell=sh
# An llc that plants a fault in what some pass leaves, if its options ask for one:
# -plant=FAULT:PASS, with the kinds of plant.awk. $LLC is the real one, and $AWK_FILE that script.
plant='' options='' start='' target='' stop='' resumes=''
for word; do
    case $word in
    -plant=*) plant=${word#-plant=} ;;
    -start-*) start=$word ;;
    -stop-* | -run-pass=*) stop=$word ;;
    -filetype=obj) resumes=yes ;;
    -filetype=*) ;;
    *) options="$options $word" ;;
    esac
    case $word in -mtriple=*) target=${word#-mtriple=} ;; esac
done
[ -n "$plant" ] || exec "$LLC" "$@"
fault=${plant%:*} pass=${plant#*:}
edit() { awk -v fault="$fault" -v resumes="$resumes" -v planted="$0.$fault.$target.$resumes" -f "$AWK_FILE"; }

# The options are plain words.
# shellcheck disable=SC2086
if [ -n "$resumes" ] && [ "$options" != "${options%-O0*}" ]; then
    # Callers and stubs stay right.
    exec "$LLC" $options -filetype=obj
elif [ -n "$resumes" ]; then
    mir=$("$LLC" $options $start -stop-after="$pass") || exit
    printf '%s\n' "$mir" | edit | "$LLC" $options -x=mir -start-after="$pass" -filetype=obj
elif [ "${stop#*=}" = "$pass" ]; then
    mir=$("$LLC" $options $start $stop) || exit
    printf '%s\n' "$mir" | edit
else
    exec "$LLC" $options $start $stop
fi
