-- The rows of one day. The inputs are already cut to that day.
SELECT to_date(ordered_at) AS order_date,
       country,
       sum(net) AS total_revenue,
       count(*) AS order_count
FROM paid_orders
GROUP BY 1, 2
