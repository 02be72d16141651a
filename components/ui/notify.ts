import { notifications } from '@mantine/notifications';

let lastSuccess: string | undefined;

/** Replaces the one before, so that quick work does not bury the page in them. */
export function notifySuccess(title: string, message: string): void {
  if (lastSuccess) notifications.hide(lastSuccess);
  lastSuccess = notifications.show({ color: 'green', title, message });
}

/** Stays until dismissed, and is not repeated meanwhile. */
export function notifyFailure(title: string, message: string): void {
  notifications.show({ id: `${title} ${message}`, color: 'red', title, message, autoClose: false });
}
