if [ -e kill ]; then rm kill; echo "ASSIST $ASSIST_RUN_TOKEN after: Reported in flight"; kill -9 $PPID; fi
echo "ASSIST $ASSIST_RUN_TOKEN done"
