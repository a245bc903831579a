# These take all servers of one Prometheus job for one deployment.
groups:
  - name: redis-shorten
    rules:
      - alert: ShortenModuleMissing
        expr: redis_script_values{key="shorten_loaded"} == 0
        for: 1m
        annotations:
          summary: "{{ $labels.instance }} does not have the module."

      - alert: ShortenPolicyDiffers
        expr: >
          max by (job, key) (redis_script_values{key=~"shorten_(policy_)?fingerprint"})
          != min by (job, key) (redis_script_values{key=~"shorten_(policy_)?fingerprint"})
        for: 5m
        annotations:
          summary: The servers' settings or policies differ. Run shorten-cli check.

      - alert: ShortenPolicyUnsaved
        expr: redis_script_values{key="shorten_policy_unsaved"} == 1
        for: 15m
        annotations:
          summary: "The policy's key on {{ $labels.instance }} is missing or damaged. Run shorten-cli config sync."

      - alert: ShortenLinksCanBeEvicted
        expr: redis_script_values{key="shorten_eviction_risk"} == 1
        for: 5m
        annotations:
          summary: "The maxmemory-policy of {{ $labels.instance }} can evict links."

      - alert: ShortenDenyFileUnreadable
        expr: redis_script_values{key="shorten_deny_file_unreadable"} == 1
        for: 5m
        annotations:
          summary: "{{ $labels.instance }} cannot read its deny file, and keeps an old list."

      - alert: ShortenNamespaceNearlyFull
        expr: >
          label_replace(redis_script_values{key=~"shorten_quota_links:.*"}, "namespace", "$1", "key", ".*:(.*)")
          > ignoring (key)
          0.9 * label_replace(redis_script_values{key=~"shorten_quota_max:.*"}, "namespace", "$1", "key", ".*:(.*)")
        for: 15m
        annotations:
          summary: "The namespace '{{ $labels.namespace }}' has over 90% of its max-links."

      - alert: ShortenNamespaceNearlyOutOfBytes
        expr: >
          label_replace(redis_script_values{key=~"shorten_quota_bytes:.*"}, "namespace", "$1", "key", ".*:(.*)")
          > ignoring (key)
          0.9 * label_replace(redis_script_values{key=~"shorten_quota_max_bytes:.*"}, "namespace", "$1", "key", ".*:(.*)")
        for: 15m
        annotations:
          summary: "The namespace '{{ $labels.namespace }}' has over 90% of its max-bytes."

      - alert: ShortenVisitsUncounted
        expr: rate(shorten_gateway_uncounted_total[5m]) > 0
        for: 2m
        annotations:
          summary: "The gateway {{ $labels.instance }} redirects visits without counting them."

      - alert: ShortenClicksLost
        expr: rate(shorten_gateway_clicks_lost_total[5m]) > 0
        for: 2m
        annotations:
          summary: "The gateway {{ $labels.instance }} cannot write to its click stream."
