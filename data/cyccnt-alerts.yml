# A board that is lent raises none of these.
groups:
  - name: cyccnt
    rules:
      - alert: CyccntDaemonDown
        expr: up{job="cyccnt"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "cyccntd on {{ $labels.instance }} does not answer"

      - alert: CyccntBoardDown
        expr: cyccnt_board_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "Board {{ $labels.board }} is down; 'cyccnt boards' says why"

      - alert: CyccntUnexpectedReset
        expr: increase(cyccnt_resets_total[10m]) > 0 unless on (instance, board) cyccnt_board_lent == 1
        labels: { severity: warning }
        annotations:
          summary: "Board {{ $labels.board }} has reset by itself"

      - alert: CyccntCallOverBudget
        expr: increase(cyccnt_calls_over_budget_total[10m]) > 0 unless on (instance, board) cyccnt_board_lent == 1
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.function }} on board {{ $labels.board }} has exceeded its budget"

      - alert: CyccntPeriodsMissed
        expr: increase(cyccnt_irq_missed_periods_total[10m]) > 0 unless on (instance, board) cyccnt_board_lent == 1
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.function }} on board {{ $labels.board }} has missed periods"

      - alert: CyccntBudgetUnchecked
        expr: cyccnt_budget_checked == 0 unless on (instance, board) (cyccnt_board_lent == 1 or cyccnt_board_up == 0)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The budget of {{ $labels.function }} on board {{ $labels.board }} is not being checked; 'cyccnt boards' says why"

      - alert: CyccntCoreStopped
        expr: cyccnt_core_locked_up + cyccnt_core_halted > 0 unless on (instance, board) cyccnt_board_lent == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "The core of board {{ $labels.board }} is locked up, or was left halted"

      - alert: CyccntUnknownFirmware
        expr: cyccnt_image_mismatch == 1 unless on (instance, board) cyccnt_board_lent == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Board {{ $labels.board }} runs firmware whose image the daemon lacks"

      - alert: CyccntNothingStored
        expr: cyccnt_storage_failing == 1 unless on (instance, board) cyccnt_board_lent == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The history of board {{ $labels.board }} is not being written"
