package org.prephrase.omegat;

import java.awt.Color;
import java.awt.Dimension;
import java.awt.event.ComponentAdapter;
import java.awt.event.ComponentEvent;

import javax.swing.BorderFactory;
import javax.swing.JComponent;
import javax.swing.JDialog;
import javax.swing.JOptionPane;
import javax.swing.JScrollPane;
import javax.swing.JTextArea;
import javax.swing.SwingUtilities;

import org.omegat.core.Core;

/**
 * A strip at the top of the Machine Translation pane. What stands in the pane itself can be
 * inserted into the translation with one key, so explanations and errors must not go there.
 * Use it on Swing's thread only.
 */
final class Banner {
    private static final Color NOTE = new Color(0xE8F0FE);
    private static final Color ERROR = new Color(0xFDE7E7);

    private final JTextArea area = new JTextArea();
    private final JScrollPane strip = new JScrollPane(area);
    private String announced = "";
    private JDialog dialog;

    Banner() {
        area.setEditable(false);
        area.setLineWrap(true);
        area.setWrapStyleWord(true);
        area.setForeground(Color.BLACK);
        area.setBorder(BorderFactory.createEmptyBorder(4, 6, 4, 6));
        strip.setBorder(null);
        pane().addComponentListener(new ComponentAdapter() {
            @Override
            public void componentResized(ComponentEvent event) {
                fit();
            }
        });
    }

    void clear() {
        show("", NOTE);
    }

    void showNote(String note) {
        announced = "";
        closeDialog();
        show(note, NOTE);
    }

    /** The pane starts minimised, so an error that would go unseen also opens a window, once. */
    void showError(String message) {
        show(message, ERROR);
        if (!pane().isShowing() && !message.equals(announced)) {
            announced = message;
            closeDialog();
            dialog = new JOptionPane(message, JOptionPane.WARNING_MESSAGE)
                    .createDialog(Core.getMainWindow().getApplicationFrame(), "Prephrase");
            dialog.setModal(false);
            dialog.setAutoRequestFocus(false);
            dialog.setVisible(true);
        }
    }

    private void closeDialog() {
        if (dialog != null) {
            dialog.dispose();
            dialog = null;
        }
    }

    private void show(String text, Color background) {
        area.setFont(pane().getFont());
        area.setBackground(background);
        area.setText(text);
        area.setCaretPosition(0);
        fit();
    }

    /** A scroll pane gives its header the size that it asks for, and does not wrap it. */
    private void fit() {
        JScrollPane frame = (JScrollPane) SwingUtilities.getAncestorOfClass(JScrollPane.class,
                pane());
        if (frame == null) {
            return;
        }
        int width = Math.max(frame.getViewport().getWidth(), 100);
        area.setSize(width, Short.MAX_VALUE);
        int height = area.getText().isEmpty() ? 0 : area.getPreferredSize().height;
        strip.setPreferredSize(new Dimension(width, Math.min(height, frame.getHeight() / 2)));
        frame.setColumnHeaderView(strip);
        frame.revalidate();
    }

    private static JComponent pane() {
        return Core.getMachineTranslatePane();
    }
}
