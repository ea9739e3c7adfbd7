"""What the Watch tab knows. It reads runs and sums of trials, and never scans events or Stroop rows."""
