-- The bug: refunded money still counts as revenue.
SELECT
  to_date(ordered_at) AS order_date,
  country,
  CAST(sum(total) AS DECIMAL(14, 2)) AS total_revenue,
  count(*) AS order_count,
  CAST(sum(total) / count(*) AS DECIMAL(14, 2)) AS average_order_value
FROM orders
WHERE status <> 'cancelled'
GROUP BY 1, 2
