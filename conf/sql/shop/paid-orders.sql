-- The one place that says which orders count, and what they are worth.
SELECT order_id, ordered_at, customer_id, country, total - coalesce(refund, 0) AS net
FROM orders
WHERE status <> 'cancelled'
