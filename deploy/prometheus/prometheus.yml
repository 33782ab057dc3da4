scrape_configs:
  - job_name: pitwatch
    scrape_interval: 15s
    static_configs:
      - targets: ["127.0.0.1:9883"]

rule_files:
  - rules.yml
