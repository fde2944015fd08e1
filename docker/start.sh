# numba reads its cache only from a folder that it can write, so the compiled search is copied to one.
for folder in /dev/shm /tmp; do
    NUMBA_CACHE_DIR=$folder/deepspeech-$(id -u)
    if cp -ru /opt/deepspeech/compiled/. "$NUMBA_CACHE_DIR" 2>/dev/null; then
        export NUMBA_CACHE_DIR
        break
    fi
done
exec deepspeech "$@"
