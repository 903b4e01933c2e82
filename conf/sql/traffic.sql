-- Each event counts once, however often it was sent.
SELECT
  to_date(s.started_at) AS session_date,
  s.device,
  count(DISTINCT s.session_id) AS sessions,
  count_if(e.type = 'page_view') AS page_views,
  count_if(e.type = 'purchase') AS purchases
FROM sessions s
LEFT JOIN (SELECT DISTINCT event_id, session_id, type FROM events) e ON e.session_id = s.session_id
GROUP BY 1, 2
