# Scrapes each lab host's cyccntd. Keep cyccnt-alerts.yml beside this file.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - cyccnt-alerts.yml

scrape_configs:
  - job_name: cyccnt
    # For daemons with a token_file:
    # authorization:
    #   credentials_file: /etc/prometheus/cyccnt.token
    static_configs:
      - targets: ["127.0.0.1:9763"]
